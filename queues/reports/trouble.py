"""What needs a person, across many queues."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from queues.access.actor import Actor
from queues.inputs.overview import TroubleKind
from queues.models import Alert, AlertKind, Hold, Queue
from queues.reports import backlog
from queues.reports.backlog import FAILURE_WINDOW, MINUTE, OVERDUE_CAP, floor
from queues.reports.holds import explain_holds
from queues.reports.reasons import clock_time, counted
from queues.reports.shape import Shape
from queues.reports.undelivered import undelivered_counts

SHOWN_OF_A_KIND = 5
# Failures are rising if there are this many, they make this share, and that share has doubled or is most.
FEWEST_FAILURES, LEAST_PERCENT = 5, 10
COMPARED_WITH = 3 * FAILURE_WINDOW


class Trouble(Shape):
    kind: TroubleKind
    tone: Literal["info", "warning", "error"]
    title: str
    queue: str
    queue_name: str
    message: str
    href: str


@dataclass(frozen=True)
class Troubles:
    """The first few of each kind in words, and every troubled queue's id by kind."""

    shown: list[Trouble]
    queue_ids: dict[TroubleKind, set[int]]
    overdue: Counter[int]


def find_troubles(actor: Actor, queues: list[Queue], now: datetime) -> Troubles:
    ids = [queue.pk for queue in queues]
    rising = dict(_rising_failures(queues, now))
    overdue = backlog.overdue(queues, now)
    webhooks = undelivered_counts(queues, now)
    # An alert is left out where a row of its own tells the same.
    told = {(AlertKind.OVERDUE.value, pk) for pk in overdue}
    told |= {(AlertKind.BREAKER.value, queue.pk) for queue in queues if queue.breaker_opened_at}
    alerts: dict[int, list[Alert]] = {}
    for alert in Alert.objects.firing().filter(queue_id__among=ids).order_by("pk"):
        if (alert.kind, alert.queue_id) not in told:
            alerts.setdefault(alert.queue_id, []).append(alert)

    def describe(kind: TroubleKind, queue: Queue) -> Iterator[tuple[str, str, str, str]]:
        of_queue = f"?queue={queue.code}"
        if kind == "alert":
            for alert in alerts[queue.pk]:
                message = f"At {clock_time(alert.fired_at or now, now)}: {alert.message}"
                yield "error", f"Alert: {alert.get_kind_display()}", message, f"/alerts{of_queue}"
        elif kind == "held":
            why = min(explain_holds(queue, now, actor), key=lambda why: why.cause != Hold.BREAKER)
            yield why.tone, "Held", why.message, f"/queue-control{of_queue}"
        elif kind == "failures":
            ended = rising[queue.pk]
            message = f"{ended.failed:,} of {ended.total:,} items failed in the last 15 minutes."
            yield "error", "Rising failures", message, f"/review{of_queue}"
        elif kind == "overdue":
            more = " or more" if overdue[queue.pk] == OVERDUE_CAP else ""
            message = f"The due date has passed for {counted(overdue[queue.pk], 'ready item')}{more}."
            yield "warning", "Overdue", message, f"/items{of_queue}&state=ready&overdue=true"
        else:
            message = f"{counted(webhooks[queue.pk], 'webhook')} could not be delivered."
            yield "warning", "Undelivered", message, f"/webhooks{of_queue}"

    queue_ids: dict[TroubleKind, set[int]] = {
        "alert": set(alerts),
        "held": {queue.pk for queue in queues if queue.holds},
        "failures": set(rising),
        "overdue": set(overdue),
        "webhooks": set(webhooks),
    }
    # Holds that pass by themselves, or follow from another, give way to those that need a person.
    ranked = sorted(queues, key=lambda queue: (Hold.BREAKER not in queue.holds, not queue.paused_at))
    shown = [
        Trouble.model_validate(
            {"kind": kind, "queue": queue.code, "queue_name": queue.name}
            | dict(zip(("tone", "title", "message", "href"), words, strict=True))
        )
        for kind, troubled in queue_ids.items()
        for queue in [queue for queue in ranked if queue.pk in troubled][:SHOWN_OF_A_KIND]
        for words in describe(kind, queue)
    ]
    return Troubles(shown, queue_ids, overdue)


def _rising_failures(queues: list[Queue], now: datetime) -> Iterator[tuple[int, backlog.Endings]]:
    """Failures that have all been retried or removed are no trouble any more."""
    start = floor(now - FAILURE_WINDOW)
    failing = [queue for queue in queues if queue.n_failed]
    lately = backlog.endings(failing, start, now)
    suspects = [
        queue
        for queue in failing
        if lately[queue.pk].failed >= FEWEST_FAILURES and lately[queue.pk].failed_percent >= LEAST_PERCENT
    ]
    before = backlog.endings(suspects, start - COMPARED_WITH, start - MINUTE)
    for queue in suspects:
        if lately[queue.pk].failed_percent >= min(2 * before[queue.pk].failed_percent, 50):
            yield queue.pk, lately[queue.pk]
