"""A queue's bounded lifecycle log."""

from collections.abc import Mapping

from queues import limits
from queues.engine import sql
from queues.models import Event, Queue

# Rows under the floor are already out of sight, so they are deleted this many at a time.
SWEEP = 256


def write(
    queues: Mapping[int, Queue],
    events: Mapping[tuple[int, str], tuple[int, int | None]],
    now: int,
    write: sql.Write,
) -> None:
    rows = []
    for (queue_id, kind), (count, item_id) in events.items():
        queue = queues[queue_id]
        queue.event_last += 1
        rows.append((queue_id, queue.event_last, now, kind, count, item_id))
        queue.event_floor = max(queue.event_floor, queue.event_last - limits.EVENTS)
        if queue.event_floor and queue.event_last % SWEEP == 0:
            _sweep(queue)
    sql.insert(Event, ("queue_id", "number", "at", "kind", "count", "first_item_id"), rows, write)


def trim(queue: Queue, keep: int, through: int | None = None) -> int:
    """Drop all but the newest `keep` of a locked queue's events, as they stood at number `through`."""
    before = queue.event_floor
    last = queue.event_last if through is None else min(through, queue.event_last)
    queue.event_floor = max(before, last - keep)
    _sweep(queue)
    return queue.event_floor - before


def _sweep(queue: Queue) -> None:
    Event.objects.filter(queue=queue, number__lte=queue.event_floor).delete()
