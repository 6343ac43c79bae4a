"""A queue's four policies as they are stored, and how its limits bind at this moment."""

import hashlib
from datetime import datetime
from enum import Enum
from math import ceil
from typing import Any

from queues.engine import clock, room
from queues.models import Queue
from queues.reports.shape import Shape


class Policy(Enum):
    """The columns that are read and replaced together."""

    RATE_LIMIT = ("rate_limit", "rate_window_ms", "rate_expires_at")
    CONCURRENCY = ("concurrency_limit",)
    STALL_CONFIG = ("stall_enabled", "stall_interval_ms", "max_stalls", "grace_period_ms")
    DLQ_CONFIG = ("dlq_auto_retry", "dlq_retry_interval_ms", "dlq_max_auto_retries")

    def stored(self, queue: Queue) -> dict[str, Any]:
        return {column: getattr(queue, column) for column in self.value}

    def tag(self, queue: Queue) -> str:
        """Changes with this policy alone, unlike the version, so saving one form leaves the others fresh."""
        return hashlib.blake2b(str(self.stored(queue)).encode(), digest_size=8).hexdigest()


class RateLimitShape(Shape):
    """All null without a limit. `ttl` is the time left, and null for a permanent limit."""

    limit: int | None = None
    duration: int | None = None
    ttl: int | None = None


class ConcurrencyShape(Shape):
    concurrency: int | None


class StallConfigShape(Shape):
    enabled: bool
    stall_interval: int
    max_stalls: int
    grace_period: int


class DlqConfigShape(Shape):
    auto_retry: bool
    auto_retry_interval: int
    max_auto_retries: int
    max_age: int | None
    max_entries: int | None


class LimitsShape(Shape):
    rate_limit: RateLimitShape
    starts_in_window: int | None
    # By the rate limit alone: 0 while it has room.
    next_start_in: int
    concurrency: int | None
    active: int
    saturated: bool


def rate_limit(queue: Queue, now: datetime | None = None) -> RateLimitShape:
    now = now or clock.now()
    if not room.has_rate_limit(queue, now):
        return RateLimitShape()
    ttl = ceil(clock.elapsed_ms(now, queue.rate_expires_at)) if queue.rate_expires_at else None
    return RateLimitShape(limit=queue.rate_limit, duration=queue.rate_window_ms, ttl=ttl)


def concurrency(queue: Queue) -> ConcurrencyShape:
    return ConcurrencyShape(concurrency=queue.concurrency_limit)


def stall_config(queue: Queue) -> StallConfigShape:
    return StallConfigShape(
        enabled=queue.stall_enabled,
        stall_interval=queue.stall_interval_ms,
        max_stalls=queue.max_stalls,
        grace_period=queue.grace_period_ms,
    )


def dlq_config(queue: Queue) -> DlqConfigShape:
    return DlqConfigShape(
        auto_retry=queue.dlq_auto_retry,
        auto_retry_interval=queue.dlq_retry_interval_ms,
        max_auto_retries=queue.dlq_max_auto_retries,
        max_age=queue.dlq_max_age_ms,
        max_entries=queue.dlq_max_entries,
    )


def limits(queue: Queue) -> LimitsShape:
    now = clock.now()
    return LimitsShape(
        rate_limit=rate_limit(queue, now),
        starts_in_window=room.claims_in_window(queue, now) if room.has_rate_limit(queue, now) else None,
        next_start_in=rate_wait_ms(queue, now),
        concurrency=queue.concurrency_limit,
        active=queue.n_active,
        saturated=is_saturated(queue),
    )


def rate_wait_ms(queue: Queue, now: datetime) -> int:
    if not queue.rate_next_at or not room.has_rate_limit(queue, now):
        return 0
    opens_at = min(queue.rate_next_at, queue.rate_expires_at or queue.rate_next_at)
    return max(ceil(clock.elapsed_ms(now, opens_at)), 0)


def is_saturated(queue: Queue) -> bool:
    return queue.concurrency_limit is not None and queue.n_active >= queue.concurrency_limit
