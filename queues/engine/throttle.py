"""A queue slows down when its endpoint keeps answering 429.

Otherwise every waiting item would be sent and refused in each period, until it had no free tries left.
"""

from datetime import datetime, timedelta

from queues.engine import clock
from queues.models import Item, Queue

STREAK = 5
LONGEST_WAIT_MS = 60_000
SLOW_FOR = timedelta(minutes=5)


def note_refusal(queue: Queue, item: Item, now: datetime, wait_ms: float) -> None:
    # At full pace an item counts only once, so that a single one can't hold up the others.
    if is_waiting(queue, now) or (item.throttles > 1 and most_in_flight(queue, now) is None):
        return
    queue.throttle_streak += 1
    if queue.throttle_streak >= STREAK:
        queue.throttle_streak, queue.throttle_slots = 0, max(queue.n_active // 2, 1)
        queue.throttled_until = clock.later(now, min(wait_ms, LONGEST_WAIT_MS))


def note_answer(queue: Queue) -> None:
    queue.throttle_streak = 0
    if queue.throttled_until:
        queue.throttle_slots += 1


def lift(queue: Queue) -> None:
    queue.throttle_streak, queue.throttled_until = 0, None


def is_waiting(queue: Queue, now: datetime) -> bool:
    return queue.throttled_until is not None and now < queue.throttled_until


def next_start(queue: Queue) -> datetime | None:
    """Unless a run ends first."""
    until = queue.throttled_until
    return until + SLOW_FOR if until and queue.n_active >= queue.throttle_slots else until


def most_in_flight(queue: Queue, now: datetime) -> int | None:
    """None at full pace."""
    is_slow = queue.throttled_until is not None and now < queue.throttled_until + SLOW_FOR
    return queue.throttle_slots if is_slow else None
