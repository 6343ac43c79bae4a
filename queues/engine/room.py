"""How many items a queue may start, and when: holds, concurrency, throttling and the rate limit."""

from datetime import datetime

from queues.engine import clock, sql, throttle
from queues.models import Hold, Lane, Queue, RateClaim
from queues.models.fields import MICROSECOND, NEVER, from_micros, to_micros

RATE_CLAIMS = RateClaim._meta.db_table
ONLY_BREAKER = [Hold.BREAKER]


def has_rate_limit(queue: Queue, now: datetime) -> bool:
    return queue.rate_limit is not None and now < (queue.rate_expires_at or NEVER)


def next_start(queue: Queue, now: datetime) -> datetime | None:
    """When holds and limits next allow a start. None while it depends on a person or a running item."""
    holds = queue.holds
    if queue.deleted_at or (holds and (holds != ONLY_BREAKER or queue.n_active)):
        return None
    if queue.concurrency_limit is not None and queue.n_active >= queue.concurrency_limit:
        return None
    start = max(now, queue.breaker_probe_at or now, throttle.next_start(queue) or now)
    if queue.rate_next_at and has_rate_limit(queue, now):
        start = max(start, min(queue.rate_next_at, queue.rate_expires_at or NEVER))
    return start


def room(queue: Queue, now: datetime, wanted: int) -> int:
    if next_start(queue, now) != now:
        return 0
    if queue.breaker_opened_at:
        wanted = 1
    for limit in (queue.concurrency_limit, throttle.most_in_flight(queue, now)):
        if limit is not None:
            wanted = min(wanted, limit - queue.n_active)
    if queue.rate_limit is not None and has_rate_limit(queue, now):
        wanted = min(wanted, queue.rate_limit - claims_in_window(queue, now))
        if wanted <= 0:
            look_ahead(queue, now)
    return max(wanted, 0)


def claims_in_window(queue: Queue, now: datetime) -> int:
    first = sql.run(
        f'SELECT "after" FROM {RATE_CLAIMS} WHERE queue_id = %s AND at >= %s ORDER BY at, "after" LIMIT 1',
        [queue.pk, _window_start(queue, now)],
    )
    return queue.claims - first[0][0] if first else 0


def spend(queue: Queue, now: datetime, count: int) -> None:
    earlier = queue.claims
    queue.claims += count
    queue.last_claim_at = now
    if has_rate_limit(queue, now):
        sql.insert(RateClaim, ("queue_id", "at", "after"), [(queue.pk, to_micros(now), earlier)])
        sql.run(
            f"DELETE FROM {RATE_CLAIMS} WHERE queue_id = %s AND at < %s",
            [queue.pk, _window_start(queue, now)],
        )
        look_ahead(queue, now)


def look_ahead(queue: Queue, now: datetime) -> None:
    """Work out when the rate limit allows the next claim. Call it after changing the limit."""
    queue.rate_next_at = None
    if queue.rate_limit is None or claims_in_window(queue, now) < queue.rate_limit:
        return
    [(oldest,)] = sql.run(
        f'SELECT at FROM {RATE_CLAIMS} WHERE queue_id = %s AND "after" <= %s ORDER BY "after" DESC LIMIT 1',
        [queue.pk, queue.claims - queue.rate_limit],
    )
    queue.rate_next_at = clock.later(from_micros(oldest), queue.rate_window_ms) + MICROSECOND


def set_wake_time(queue: Queue, now: datetime) -> bool:
    """Returns whether the queue now wants a worker sooner than it did."""
    has_work = Lane.WORKER in queue.heads or Lane.ALONE in queue.heads
    times = [next_start(queue, now) if has_work else None, now if queue.promote_left else queue.next_due_at]
    before = queue.wake_at
    wake_at = min((time for time in times if time), default=None)
    # A queue that stays awake keeps its value, which spares the index.
    if not (before and wake_at and before <= now and wake_at <= now):
        queue.wake_at = wake_at
    return queue.wake_at is not None and queue.wake_at < (before or NEVER)


def _window_start(queue: Queue, now: datetime) -> int:
    return max(to_micros(now) - queue.rate_window_ms * 1000, 0)
