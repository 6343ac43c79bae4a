"""Steering a batch. Asking twice for the same thing changes nothing more."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from batches.access import find_batch
from batches.models import Batch
from queues.access.actor import Actor
from queues.engine import Ledger, groups, guard, locked, steps
from queues.models import Delivery, ItemGroup, Role
from queues.operations import flow_safety, journal
from queues.operations.webhooks import redeliver_webhook

CATCHING_UP_SECONDS = 1


def pause_batch(actor: Actor, batch_id: str | UUID) -> Batch:
    """Hold what has not started. Running items finish."""
    return _set_flag(actor, batch_id, groups.pause, "batch.paused")


def resume_batch(actor: Actor, batch_id: str | UUID) -> Batch:
    """End a pause or a trial run."""
    return _set_flag(actor, batch_id, groups.resume, "batch.resumed")


def stop_batch(actor: Actor, batch_id: str | UUID, *, with_dependents: bool = False) -> Batch:
    """Cancel what has not started. Running items finish."""
    batch = find_batch(actor, batch_id, Role.OPERATOR)
    with _steering(actor, batch) as ledger:
        _stop(actor, ledger, batch, with_dependents)
    return Batch.objects.get(pk=batch.pk)


def delete_batch(actor: Actor, batch_id: str | UUID, *, with_dependents: bool = False) -> Batch:
    """Stop it and hide it. Its items stay until retention takes them."""
    batch = find_batch(actor, batch_id, Role.OPERATOR, even_deleted=True)
    with _steering(actor, batch) as ledger:
        _stop(actor, ledger, batch, with_dependents)
        if Batch.objects.filter(pk=batch.pk, deleted_at=None).update(deleted_at=ledger.now):
            journal.record(actor, "batch.deleted", batch, id=batch.uuid)
    return Batch.objects.get(pk=batch.pk)


@transaction.atomic
def archive_batch(actor: Actor, batch_id: str | UUID, *, archived: bool = True) -> Batch:
    batch = find_batch(actor, batch_id, Role.OPERATOR)
    if Batch.objects.filter(pk=batch.pk, archived=not archived).update(archived=archived):
        journal.record(actor, "batch.archived" if archived else "batch.unarchived", batch, id=batch.uuid)
    return Batch.objects.get(pk=batch.pk)


def redeliver(actor: Actor, batch_id: str | UUID, webhook_id: str) -> Delivery:
    return redeliver_webhook(actor, webhook_id, find_batch(actor, batch_id, Role.OPERATOR).group)


def dependents_of(actor: Actor, batch: Batch) -> flow_safety.Dependents | None:
    """What a stop would have to cancel too."""
    if not batch.is_open:
        return None
    return flow_safety.preview(actor, groups.stoppable(batch.group), guard.Change.GIVE_UP)


def _set_flag(
    actor: Actor, batch_id: str | UUID, flag: Callable[[Ledger, ItemGroup], bool], action: str
) -> Batch:
    batch = find_batch(actor, batch_id, Role.OPERATOR)
    with _steering(actor, batch) as ledger:
        if flag(ledger, batch.group):
            journal.record(actor, action, batch, id=batch.uuid)
    return Batch.objects.get(pk=batch.pk)


def _stop(actor: Actor, ledger: Ledger, batch: Batch, with_dependents: bool) -> None:
    if with_dependents and batch.is_open:
        flow_safety.cancel_dependents(actor, ledger, groups.stoppable(batch.group), guard.Change.GIVE_UP)
    if groups.stop_unless_finished(ledger, batch.group):
        journal.record(actor, "batch.stopped", batch, id=batch.uuid)


@contextmanager
def _steering(actor: Actor, batch: Batch) -> Iterator[Ledger]:
    with flow_safety.naming_stranded(actor), locked(*groups.queue_ids(batch.group)) as ledger:
        batch.group = ledger.group(batch.group)
        yield ledger
    steps.bring_up_to_date(batch.group, CATCHING_UP_SECONDS)
