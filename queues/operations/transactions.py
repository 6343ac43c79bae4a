"""A performer adds an item and starts on it, in one step."""

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import add, locked, performers
from queues.errors import Forbidden, WrongState
from queues.inputs.items import ItemInput
from queues.inputs.performers import ClaimInput
from queues.models import Item, Role, State
from queues.operations.new_items import NewItems


def add_and_claim(actor: Actor, queue_id: str, new: ItemInput, asked: ClaimInput) -> Item:
    """The item goes ahead of those that wait, within the queue's holds and limits. Or it isn't added."""
    queue = scope.find_queue(actor, queue_id, Role.PERFORMER)
    if actor.user is None:
        raise Forbidden("Only an account can hold a claim.")
    entries = NewItems(actor, queue, [new])
    with locked(queue, *entries.child_queue_ids) as ledger:
        added, refused = add.add_items(
            ledger, queue, entries.with_default_trigger(None), add.CommitType.ALL_OR_NOTHING
        )
        if refused:
            raise refused[0]
        item = Item.objects.get(pk=added[0].item_id)
        if item.state != State.READY:
            raise WrongState("An item that is deferred can't start now. Nothing was added.")
        if not performers.claim_item(ledger, queue, item.pk, actor.user.pk, asked.lease_ms):
            raise WrongState("The queue is paused or at a limit, so nothing may start. Nothing was added.")
        item.refresh_from_db()
    return item
