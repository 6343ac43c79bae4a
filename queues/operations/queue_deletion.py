"""Deleting a queue. It vanishes at once, and its items follow in steps."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, edits, groups, guard, holds, moves, references
from queues.engine.add import open_queue
from queues.engine.guard import Change
from queues.errors import Invalid, WrongState
from queues.inputs.queues import Deletion
from queues.models import Item, ItemGroup, Queue, QueueDeletion, ReservedReference, Role, Schedule, State
from queues.operations import flow_safety
from queues.operations.catalogue import (
    catalogue_locked,
    named_queue,
    require_owner,
    save_change,
    still_managed,
)
from queues.operations.emptying import empty_queue
from queues.reports.reasons import counted

# The request works this long at the items. Upkeep does whatever is left.
INLINE_SECONDS = 2.0


@dataclass(frozen=True)
class DeletionPreview:
    queue: Queue
    items: int
    open_batches: int
    nested: int
    dependents: flow_safety.Dependents


def preview_deletion(actor: Actor, id_or_code: str | UUID) -> DeletionPreview:
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    require_owner(actor, queue)
    return DeletionPreview(
        queue=queue,
        items=item_count(queue),
        open_batches=queue.groups.filter(finished_at=None).count(),
        nested=scope.queues(actor, Role.VIEWER).filter(parent=queue).count(),
        dependents=flow_safety.preview(actor, queue.items.all(), Change.REMOVE),
    )


def delete_queue(actor: Actor, id_or_code: str | UUID, how: Deletion, *, at_most: int | None = None) -> bool:
    """Returns whether all its items have gone too. `at_most` is the count that a person confirmed."""
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    _require_deletable(actor, queue)
    target = _target(actor, queue, how) if how.items == "move" else None
    with flow_safety.naming_stranded(actor), catalogue_locked(queue, target, queue.parent) as ledger:
        queue = still_managed(actor, ledger, queue, queue.version)
        _require_deletable(actor, queue)
        count = item_count(queue)
        if count and how.items is None:
            raise WrongState(
                f"The queue has {counted(count, 'item')}. Choose to move or to delete them.", items=count
            )
        if target:
            _require_all_movable(queue, open_queue(ledger, target))
        elif at_most is not None and count > at_most:
            raise WrongState(
                f"Items have arrived since you looked: the queue now has {count:,}.", items=count
            )
        else:
            _stop_work(actor, ledger, queue, how.with_dependents)
        deletion = QueueDeletion.objects.create(
            queue=queue,
            target=target,
            code=queue.code,
            parent_id=queue.parent_id,
            trigger_id=queue.trigger_id,
            check_at=ledger.now,
        )
        _withdraw(actor, ledger, queue)
        save_change(actor, ledger, queue, "queue.deleted", items=count, moved=target is not None)
    return empty_queue(deletion, INLINE_SECONDS)


def item_count(queue: Queue) -> int:
    """Deleted items don't count, and a file's rows that have yet to enter do."""
    return (
        queue.n_items
        - queue.n_canceled
        + sum(queue.groups.filter(staged__gt=0).values_list("staged", flat=True))
    )


def _require_deletable(actor: Actor, queue: Queue) -> None:
    require_owner(actor, queue)
    if queue.is_default:
        raise WrongState("The default queue can't be deleted. Make another queue the default first.")
    moving = ItemGroup.objects.filter(Q(queue=queue) | Q(moving_from=queue), moving_from__isnull=False)
    if moving.exists() or QueueDeletion.objects.filter(target=queue).exists():
        raise WrongState(
            "Items are still moving into or out of this queue. Try again when they have arrived."
        )


def _target(actor: Actor, queue: Queue, how: Deletion) -> Queue:
    if how.to:
        target = named_queue(actor, how.to, "to", Role.OPERATOR)
    else:
        target = scope.find_default_queue(actor, Role.OPERATOR)
        if not set(target.folders) <= set(queue.folders):
            raise Invalid(
                "The default queue is in another folder, so name the queue that the items move to.",
                field="to",
            )
    if target == queue:
        raise Invalid("Choose another queue for the items.", field="to")
    _require_free_references(queue, target)
    return target


def _require_all_movable(queue: Queue, target: Queue) -> None:
    moves.require_movable(queue, target)
    for group in queue.groups.filter(finished_at=None):
        if group.trial_size is not None or group.staged or not (group.accepted_at or group.stopped_at):
            raise WrongState(
                f"The batch “{group}” is being imported or is in its trial run, so it can't move."
            )


def _require_free_references(queue: Queue, target: Queue) -> None:
    """This reads every reference, so it holds no lock. Each step of the move checks its own again."""
    if target.enforce_unique_reference:
        named = Item.objects.filter(reference__isnull=False).exclude(state=State.CANCELED)
        theirs = {"queue": target, "reference": OuterRef("reference")}
        ours = named.filter(queue=queue).values_list("reference", flat=True)
        for clashing in (
            ours.filter(Exists(named.filter(**theirs)) | Exists(ReservedReference.objects.filter(**theirs))),
            ours.annotate(uses=Count("id")).filter(uses__gt=1),
        ):
            for reference in clashing[:1]:
                raise references.duplicate(str(reference))


def _stop_work(actor: Actor, ledger: Ledger, queue: Queue, with_dependents: bool) -> None:
    if with_dependents:
        flow_safety.cancel_dependents(actor, ledger, queue.items.all(), Change.REMOVE)
    guard.require_safe(queue.items.all(), Change.REMOVE)
    for group in queue.groups.filter(finished_at=None):
        # Past the guard, whatever waits for a batch's items is in this queue too.
        waiting = guard.dependents(groups.stoppable(group), Change.GIVE_UP)
        edits.cancel(ledger, Item.objects.filter(id__among=waiting))
        groups.stop_unless_finished(ledger, group)


def _withdraw(actor: Actor, ledger: Ledger, queue: Queue) -> None:
    """Free all that the queue holds in the catalogue. Its nested queues move up a level."""
    for child in [each for each in ledger.queues.values() if each.parent_id == queue.pk]:
        child.parent_id = queue.parent_id
        holds.renest(ledger, child)
        save_change(
            actor, ledger, child, "queue.updated", after={"parent": "moved up: its parent was deleted"}
        )
    Schedule.objects.filter(queue=queue).update(check_at=None)
    queue.parent = queue.trigger = None
    holds.renest(ledger, queue)
    holds.set_schedule_hold(ledger, queue, False)
    queue.deleted_at, queue.code, queue.is_compute_default = ledger.now, f"~{queue.uuid}", False
