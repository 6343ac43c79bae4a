"""Each hold on a queue, with its cause."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import KeyMissing
from queues.models import Attempt, Hold, Item, Queue, Role
from queues.reports.reasons import Why, clock_time, queue_control, time_until
from queues.reports.schedule import next_change


def explain_holds(queue: Queue, now: datetime, actor: Actor | None = None) -> Iterator[Why]:
    """Another queue is named only to an actor who may see it."""
    if queue.paused_at:
        ending = f": “{queue.pause_reason}”" if queue.pause_reason else "."
        message = f"Paused by {queue.paused_by} at {clock_time(queue.paused_at, now)}{ending}"
        yield Why(cause=Hold.MANUAL, message=message, tone="warning", **queue_control(queue))
    if queue.breaker_opened_at:
        probe_at = queue.breaker_probe_at or now
        probe = f"in {time_until(probe_at, now)}" if probe_at > now else "as soon as it can"
        if len(queue.holds) > 1:
            probe = "once nothing else holds it"
        message = (
            f"The breaker has held the queue since {clock_time(queue.breaker_opened_at, now)} "
            f"because its triggers keep failing, and tries one item {probe}."
        )
        yield Why(cause=Hold.BREAKER, message=message, tone="error", **queue_control(queue))
    if queue.schedule_hold:
        opens_at = next_change(queue, now)
        message = f"Outside its schedule{f' until {clock_time(opens_at, now)}' if opens_at else ''}."
        yield Why(
            cause=Hold.SCHEDULE, message=message, href=f"/queues/{queue.code}/schedule", link="Schedule"
        )
    if queue.parent_hold:
        parent = actor and scope.queues(actor, Role.VIEWER).filter(children=queue).first()
        yield Why(
            cause=Hold.PARENT,
            message=f"Held because its parent queue{f' “{parent.name}”' if parent else ''} is held.",
            tone="warning",
            href=f"/queue-control?queue={parent.code}" if parent else None,
            link="Open the parent" if parent else None,
        )


def breaker_failure(queue: Queue) -> tuple[Item, str] | None:
    """The item that the breaker last saw fail, and its error."""
    if queue.breaker_item_id is None:
        return None
    for item in Item.objects.filter(pk=queue.breaker_item_id, queue=queue).defer("stored_content"):
        # An item that is waiting for another try has left its error with the attempt before.
        failed = item if item.stored_error else Attempt.objects.filter(item=item).order_by("attempt").last()
        with suppress(KeyMissing):
            if failed and failed.error:
                return item, failed.error["message"]
    return None
