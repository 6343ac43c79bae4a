"""Fires and clears alerts. Each change is decided again under its queue's lock, so it happens once."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet

from queues.engine import Ledger, clock, locked
from queues.models import Alert, AlertKind, AlertRule, Pulse, Queue
from queues.models.fields import from_micros
from queues.models.worker import SILENT_AFTER
from queues.operations.alert_actions import announce, runs_queue
from queues.reports.alert_conditions import CONDITIONS
from queues.reports.alerts import rules_of
from queues.upkeep.duties import SHIFT_SECONDS, chore, on_its_own


class Change(NamedTuple):
    """With no message the condition has ended."""

    rule: AlertRule
    alert: Alert | None
    message: str | None
    fires: bool = False


def _worth_a_look() -> QuerySet[Queue]:
    rated = AlertRule.objects.filter(kind=AlertKind.FAILURE_RATE, enabled=True)
    return Queue.objects.filter(
        Q(n_ready__gt=0)
        | Q(breaker_opened_at__isnull=False)
        | Q(pk__in=Alert.objects.open().values("queue_id"))
        | Q(pk__in=rated.values("queue_id")),
        deleted_at=None,
    )


@chore(needed=lambda: _worth_a_look().exists(), every=5)
def check_alerts() -> bool:
    queues = {queue.pk: queue for queue in _worth_a_look()}
    changes = list(_changes(list(queues.values()), clock.now()))
    starting = {change.rule.queue_id for change in changes if change.fires and change.rule.trigger_id}
    started = time.monotonic()
    for queue_id in dict.fromkeys(change.rule.queue_id for change in changes):
        if time.monotonic() - started > SHIFT_SECONDS:
            return True
        queue = queues[queue_id]
        with on_its_own(f"Checking the alerts of {queue.code}"):
            _bring_up_to_date(queue, runs_queue(queue) if queue_id in starting else None)
    return False


def _bring_up_to_date(queue: Queue, runs: Queue | None) -> None:
    with locked(queue, runs or queue) as ledger:
        if queue.pk in ledger.queues:
            for change in list(_changes([ledger.queue(queue)], ledger.now)):
                # One that came due just now, with nowhere to start its trigger, waits for the next check.
                if runs or not (change.fires and change.rule.trigger_id):
                    _apply(ledger, change, runs)


def _changes(queues: list[Queue], now: datetime) -> Iterator[Change]:
    rules = rules_of(queues)
    alerts = Alert.objects.open().filter(queue_id__among=[queue.pk for queue in queues])
    open_alerts = {(alert.queue_id, alert.kind): alert for alert in alerts}
    watching_since = _watching_since()
    for kind, condition in CONDITIONS.items():
        thresholds = {q: rules[q.pk, kind].threshold or 0 for q in queues if rules[q.pk, kind].enabled}
        messages = condition(thresholds, now) if thresholds else {}
        for queue in queues:
            rule, alert, message = (
                rules[queue.pk, kind],
                open_alerts.get((queue.pk, kind)),
                messages.get(queue),
            )
            if message and not (alert and alert.fired_at):
                began_at = max(alert.began_at, watching_since) if alert else now
                fires = max(clock.elapsed_ms(began_at, now), 0) >= rule.for_ms
                if fires or not alert:
                    yield Change(rule, alert, message, fires)
            elif alert and not message:
                yield Change(rule, alert, None)


def _watching_since() -> datetime:
    """Nobody saw whether a condition lasted while upkeep was down."""
    gaps = Pulse.objects.values_list("gaps", flat=True).first() or []
    longest = SILENT_AFTER.total_seconds() * 10**6
    return from_micros(max((end for end, length in gaps if length > longest), default=0))


def _apply(ledger: Ledger, change: Change, runs: Queue | None) -> None:
    rule = change.rule
    alert = change.alert or Alert(kind=rule.kind, began_at=ledger.now)
    alert.queue = ledger.queue(rule.queue_id)
    if change.message:
        alert.message, alert.fired_at = change.message, ledger.now if change.fires else None
    elif alert.fired_at:
        alert.cleared_at = ledger.now
    else:
        alert.delete()
        return
    alert.save()
    if alert.fired_at:
        announce(ledger, alert, rule, runs)
