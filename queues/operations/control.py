"""Steering a queue: its manual hold, promotion, deduplication keys and event log."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, dedup, delays, events, holds, locked
from queues.engine.add import open_queue
from queues.errors import WrongState
from queues.inputs.control import PauseInput, PromoteInput, ReleaseInput, TrimInput
from queues.models import Queue, Role
from queues.operations import journal


@contextmanager
def operating(
    actor: Actor, id_or_code: str | UUID, *, descendants: bool = False
) -> Iterator[tuple[Ledger, Queue]]:
    """The ledger and the locked queue, for one of its operators."""
    queue = scope.find_queue(actor, id_or_code, Role.OPERATOR)
    with locked(queue, descendants=descendants) as ledger:
        yield ledger, open_queue(ledger, queue)


def pause_queue(actor: Actor, id_or_code: str | UUID, asked: PauseInput | None = None) -> Queue:
    """Start nothing more, here or in nested queues. Running items finish. A repeat changes nothing."""
    with operating(actor, id_or_code, descendants=True) as (ledger, queue):
        pause(actor, ledger, queue, asked.reason if asked else None)
    return queue


def resume_queue(actor: Actor, id_or_code: str | UUID) -> Queue:
    """Lift the manual hold and the breaker's. A schedule and a parent keep theirs."""
    with operating(actor, id_or_code, descendants=True) as (ledger, queue):
        resume(actor, ledger, queue)
    return queue


def pause(actor: Actor, ledger: Ledger, queue: Queue, reason: str | None = None) -> None:
    if holds.pause(ledger, queue, actor.name, reason or ""):
        journal.record(actor, "queue.paused", queue, reason=reason or None)


def resume(actor: Actor, ledger: Ledger, queue: Queue) -> None:
    if holds.resume(ledger, queue):
        journal.record(actor, "queue.resumed", queue)


def promote_items(actor: Actor, id_or_code: str | UUID, promotion: PromoteInput) -> int:
    """Make delayed items ready, soonest due first."""
    with operating(actor, id_or_code) as (ledger, queue):
        if count := delays.promote(ledger, queue, promotion.count):
            journal.record(actor, "queue.promoted", queue, count=count)
    return count


def release_dedup_key(actor: Actor, id_or_code: str | UUID, release: ReleaseInput) -> int:
    """Let a new item take the key. The items that held it stay, and run as before."""
    with operating(actor, id_or_code) as (ledger, queue):
        holders = ledger.load(dedup.holders(queue, {release.key}))
        if release.item_key and holders and release.item_key not in {item.key for item in holders}:
            raise WrongState("Another item holds this key now. Resolve it again.")
        journal.record_loaded(actor, "item.dedup_key_released", ledger, holders)
        return dedup.release_key(ledger, queue, release.key)


def trim_events(actor: Actor, id_or_code: str | UUID, trim: TrimInput) -> int:
    """Remove all but the newest events. The journal is another record, and gains an entry."""
    with operating(actor, id_or_code) as (_, queue):
        if count := events.trim(queue, trim.keep, trim.through):
            journal.record(actor, "queue.events_trimmed", queue, count=count, keep=trim.keep)
    return count
