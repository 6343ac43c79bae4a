"""Outside programs claim items and report on them. A claim belongs to the account that made it."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, add, locked, performers
from queues.errors import Forbidden, WrongState
from queues.inputs.items import ItemInput
from queues.inputs.performers import ClaimInput, CompleteInput, FailInput, HeartbeatInput
from queues.models import Attempt, Item, Queue, Role, State
from queues.models.item import PAYLOADS
from queues.models.keys import KeyParts, parse_key
from queues.operations.new_items import NewItems
from queues.triggers import outcome


def claim(actor: Actor, queue_id: str, asked: ClaimInput) -> list[Item]:
    """In the queue's order. Holds and limits can leave fewer than were asked for, or none."""
    queue, performer_id = _claiming(actor, queue_id)
    with locked(queue) as ledger:
        ids = performers.claim_items(ledger, queue, performer_id, asked.count, asked.lease_ms)
        # Read under the lock: afterwards a short lease could already have passed to another attempt.
        items = Item.objects.select_related("queue", "group", "trigger", "reviewer").in_bulk(ids)
    return [items[pk] for pk in ids]


def add_and_claim(actor: Actor, queue_id: str, new: ItemInput, asked: ClaimInput) -> Item:
    """The item goes ahead of those that wait, within the queue's holds and limits. Or it isn't added."""
    queue, performer_id = _claiming(actor, queue_id)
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
        if not performers.claim_item(ledger, queue, item.pk, performer_id, asked.lease_ms):
            raise WrongState("The queue is paused or at a limit, so nothing may start. Nothing was added.")
        item.refresh_from_db()
    return item


def heartbeat(actor: Actor, unique_key: str, asked: HeartbeatInput) -> Item:
    message = None if asked.progress is None else str(asked.progress)
    with _holding(actor, unique_key) as (ledger, item, attempt):
        performers.heartbeat(ledger, item.pk, attempt, message)
        return Item.objects.defer(*PAYLOADS).get(pk=item.pk)


def complete(actor: Actor, unique_key: str, asked: CompleteInput) -> Item:
    return _report(actor, unique_key, outcome.completed(asked.result))


def fail(actor: Actor, unique_key: str, asked: FailInput) -> Item:
    return _report(
        actor, unique_key, outcome.failed(outcome.Ending(asked.kind), asked.message, asked.traceback)
    )


def own_attempt(actor: Actor, unique_key: str) -> tuple[Item, int]:
    """The item and the number of an attempt that this actor claimed, whether or not it has ended."""
    parts = parse_key(unique_key)
    item = _running_for(actor, parts) or scope.find_item(actor, unique_key, Role.PERFORMER, payloads=False)
    number = parts.attempt if parts else 0
    past = Attempt.objects.filter(item=item, attempt=number).values_list("performer", flat=True)
    holder = item.performer_id if number == item.attempt else past.first()
    if holder is None:
        raise WrongState(performers.LOST)
    if actor.user is None or holder != actor.user.pk:
        raise Forbidden("Another performer made this claim.")
    return item, number


def _claiming(actor: Actor, queue_id: str) -> tuple[Queue, UUID]:
    queue = scope.find_queue(actor, queue_id, Role.PERFORMER)
    if actor.user is None:
        raise Forbidden("Only an account can hold a claim.")
    return queue, actor.user.pk


def _running_for(actor: Actor, parts: KeyParts | None) -> Item | None:
    """Also in a queue that is being deleted, which no one can see but which waits for its running items."""
    if parts is None or actor.user is None:
        return None
    held = Item.objects.filter(pk=parts.item_id, nonce=parts.nonce, state=State.ACTIVE, performer=actor.user)
    item = held.select_related("queue").defer(*PAYLOADS).first()
    return item if item and scope.has_role(actor, item.queue, Role.PERFORMER) else None


def _report(actor: Actor, unique_key: str, ending: outcome.Outcome) -> Item:
    with _holding(actor, unique_key) as (ledger, item, attempt):
        performers.report(ledger, item.pk, attempt, ending)
        return Item.objects.get(pk=item.pk)


@contextmanager
def _holding(actor: Actor, unique_key: str) -> Iterator[tuple[Ledger, Item, int]]:
    while True:
        item, attempt = own_attempt(actor, unique_key)
        with locked(item.queue_id) as ledger:
            if Item.objects.filter(pk=item.pk, queue_id=item.queue_id).exists():
                yield ledger, item, attempt
                return
