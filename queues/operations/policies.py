"""Each operation replaces one policy whole. Given `seen`, a `Policy.tag`, it refuses if that has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from queues.access.actor import Actor
from queues.engine import clock, room
from queues.errors import Invalid, StaleVersion
from queues.inputs.control import ConcurrencyInput, DlqConfigInput, RateLimitInput, StallConfigInput
from queues.models import Queue
from queues.operations import journal
from queues.operations.catalogue import save_change
from queues.operations.control import operating
from queues.reports.policies import Policy


def set_rate_limit(actor: Actor, id_or_code: str, rate: RateLimitInput, seen: str | None = None) -> Queue:
    with _replacing(actor, id_or_code, Policy.RATE_LIMIT, seen) as (queue, now):
        queue.rate_limit, queue.rate_window_ms = rate.limit, rate.duration
        queue.rate_expires_at = clock.later(now, rate.ttl) if rate.ttl else None
        room.look_ahead(queue, now)
    return queue


def clear_rate_limit(
    actor: Actor, id_or_code: str, seen: str | None = None, *, typed_name: str | None = None
) -> Queue:
    with _replacing(actor, id_or_code, Policy.RATE_LIMIT, seen) as (queue, now):
        _confirm(queue, typed_name)
        queue.rate_limit = queue.rate_expires_at = None
        room.look_ahead(queue, now)
    return queue


def set_concurrency(actor: Actor, id_or_code: str, limit: ConcurrencyInput, seen: str | None = None) -> Queue:
    with _replacing(actor, id_or_code, Policy.CONCURRENCY, seen) as (queue, _):
        queue.concurrency_limit = limit.concurrency
    return queue


def clear_concurrency(
    actor: Actor, id_or_code: str, seen: str | None = None, *, typed_name: str | None = None
) -> Queue:
    with _replacing(actor, id_or_code, Policy.CONCURRENCY, seen) as (queue, _):
        _confirm(queue, typed_name)
        queue.concurrency_limit = None
    return queue


def set_stall_config(
    actor: Actor, id_or_code: str, stall: StallConfigInput, seen: str | None = None
) -> Queue:
    with _replacing(actor, id_or_code, Policy.STALL_CONFIG, seen) as (queue, _):
        queue.stall_enabled, queue.stall_interval_ms = stall.enabled, stall.stall_interval
        queue.max_stalls, queue.grace_period_ms = stall.max_stalls, stall.grace_period
    return queue


def set_dlq_config(actor: Actor, id_or_code: str, dlq: DlqConfigInput, seen: str | None = None) -> Queue:
    """Auto-retry may stay on or be turned off. Only Django admin turns it on."""
    with _replacing(actor, id_or_code, Policy.DLQ_CONFIG, seen) as (queue, _):
        if dlq.auto_retry and not queue.dlq_auto_retry:
            raise Invalid(
                "DLQ auto-retry can't be turned on here. An admin turns it on in Django admin.",
                field="auto_retry",
            )
        queue.dlq_auto_retry, queue.dlq_retry_interval_ms = dlq.auto_retry, dlq.auto_retry_interval
        queue.dlq_max_auto_retries = dlq.max_auto_retries
    return queue


@contextmanager
def _replacing(
    actor: Actor, id_or_code: str, policy: Policy, seen: str | None
) -> Iterator[tuple[Queue, datetime]]:
    with operating(actor, id_or_code) as (ledger, queue):
        if seen is not None and seen != policy.tag(queue):
            raise StaleVersion("This policy has changed since you read it. Nothing was saved.")
        before = policy.stored(queue)
        yield queue, ledger.now
        if (after := policy.stored(queue)) != before:
            action = f"queue.{policy.name.lower()}_changed"
            save_change(actor, ledger, queue, action, **journal.changes(before, after))


def _confirm(queue: Queue, typed_name: str | None) -> None:
    if typed_name is not None and typed_name != queue.name:
        raise Invalid(f"Type the queue's name exactly: {queue.name}", field="name")
