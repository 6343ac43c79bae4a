"""What follows when an alert fires or clears. All of it is written in that same transaction."""

import html
from contextlib import suppress

from pydantic_core import to_json

from queues.access.actor import Actor
from queues.engine import Ledger
from queues.engine.add import CommitType, add_items
from queues.engine.insert import NewItem
from queues.errors import Duplicate, KeyMissing
from queues.inputs.queues import QueueInput
from queues.models import Alert, AlertEmail, AlertRule, Queue, WebhookFormat
from queues.operations.queues import create_queue
from queues.outbound import outbox
from queues.reports.alerts import AlertShape

RUNS_QUEUE = "Alert runs"


def runs_queue(queue: Queue) -> Queue:
    """Where this queue's alerts start triggers. It stands apart, so the trouble can't hold them up."""
    # The plain name may be taken by a queue that another folder shares with this one.
    names = (RUNS_QUEUE, f"{RUNS_QUEUE} {queue.folder_id.hex[:8]}")
    found = Queue.objects.filter(folder_id=queue.folder_id, name__in=names, deleted_at=None)
    for name in names:
        if not found.exists():
            given = QueueInput(
                name=name,
                description="Runs the triggers that this folder's alerts start.",
                folder=str(queue.folder_id),
                priority=1000,
                max_retries=3,
            )
            with suppress(Duplicate):
                create_queue(Actor.system(), given)
    if runs := found.first():
        return runs
    raise Duplicate(f"Queues of other folders have taken the name “{RUNS_QUEUE}”.")


def announce(ledger: Ledger, alert: Alert, rule: AlertRule, runs: Queue | None) -> None:
    """The ledger must hold `runs`. A trigger starts only when the alert fires."""
    shape = AlertShape.of(alert)
    subject = f"{shape.status.capitalize()}: {rule} in {shape.queue_name}"
    detail = f"It had fired with: {alert.message}" if alert.cleared_at else alert.message
    text = "\n".join(filter(None, [subject, detail, shape.url]))
    AlertEmail.objects.bulk_create(
        AlertEmail(
            alert=alert,
            recipient=address,
            subject=" ".join(subject.split()),
            body=text,
            created_at=ledger.now,
            next_try_at=ledger.now,
        )
        for address in rule.emails
    )
    try:
        _call_webhook(rule, alert.queue, shape, text)
        if runs and rule.trigger_id and not alert.cleared_at:
            item = NewItem(content=to_json(shape), trigger_id=rule.trigger_id, reference=f"alert-{alert.pk}")
            add_items(ledger, runs, [item], CommitType.ALL_OR_NOTHING)
    except KeyMissing as error:
        alert.fault = error.message[:500]
        alert.save(update_fields=["fault"])


def _call_webhook(rule: AlertRule, queue: Queue, shape: AlertShape, text: str) -> None:
    if not (url := rule.webhook_url):
        return
    kind = "alert.cleared" if shape.cleared else "alert.fired"
    if rule.webhook_format == WebhookFormat.SLACK:
        # Slack reads <…> as a link or a mention, and a queue's name must stay text.
        outbox.send(
            queue, url, kind, {"text": html.escape(text, quote=False), "mrkdwn": False}, enveloped=False
        )
    else:
        outbox.send(queue, url, kind, shape)
