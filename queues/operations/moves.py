"""Moving work to another queue. It needs the operator role on both."""

from uuid import UUID

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, flows, locked, moves, steps
from queues.engine.groups import queue_ids
from queues.errors import NotFound, WrongState
from queues.inputs.queues import Destination
from queues.models import Archive, Item, ItemGroup, Queue, Role
from queues.operations import archives, journal
from queues.operations.catalogue import named_queue

IN_REQUEST_SECONDS = 1.0
MOVED_MEANWHILE = "Someone has just moved it to another queue."


def find_destination(actor: Actor, destination: Destination) -> Queue:
    return named_queue(actor, destination.to, "to", Role.OPERATOR)


def move_item(actor: Actor, key: str | UUID, destination: Destination) -> Item:
    item = scope.find_item(actor, key, Role.OPERATOR, payloads=False)
    target = find_destination(actor, destination)
    with locked(item.queue, target) as ledger:
        scope.require_role(actor, ledger.queue(item.queue), Role.OPERATOR)
        selection = Item.objects.filter(pk=item.pk, queue=item.queue)
        if not selection.exists():
            raise WrongState(MOVED_MEANWHILE)
        if moved := moves.move_items(ledger, selection, target):
            journal.record_loaded(actor, "item.moved", ledger, moved)
    return scope.find_item(actor, key, Role.OPERATOR)


def find_movable_group(actor: Actor, group_id: str | UUID) -> ItemGroup:
    missing = "There is no such batch."
    group = ItemGroup.objects.filter(uuid=scope.as_uuid(str(group_id))).first()  # type: ignore[misc]
    if group is None:
        raise NotFound(missing)
    scope.require_role(actor, group.queue, Role.OPERATOR, missing=missing)
    return group


def move_group(actor: Actor, group_id: str | UUID, destination: Destination) -> bool:
    """Returns whether all its items have arrived. Upkeep brings the rest, running ones once they end."""
    found = find_movable_group(actor, group_id)
    target = find_destination(actor, destination)
    with locked(*queue_ids(found), target) as ledger:
        group, source = ledger.group(found), ledger.queue(found.queue_id)
        scope.require_role(actor, source, Role.OPERATOR)
        if group.queue_id != source.pk:
            raise WrongState(MOVED_MEANWHILE)
        if source != target:
            start_moving(ledger, group, target)
            journal.record(actor, "batch.moved_out", group, queue=source)
            journal.record(actor, "batch.moved_in", group, queue=ledger.queue(target))
    return steps.bring_up_to_date(group, IN_REQUEST_SECONDS)


def start_moving(ledger: Ledger, group: ItemGroup, target: Queue) -> None:
    # Turns in both queues will write the group. Were each to hold only its own, two groups could deadlock.
    flows.link_queues(ledger, [group.queue_id], target.pk)
    moves.move_group(ledger, group, target)
    group.deliveries.update(queue=target)
    archives.protect(Archive.objects.filter(parts__group=group), ledger.queue(target))
