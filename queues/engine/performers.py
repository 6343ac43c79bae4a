"""Outside programs claim under the same holds and limits as workers, and keep their claims by lease."""

from uuid import UUID

from queues.engine import clock, delays, progress
from queues.engine.claim import Claimant, claim
from queues.engine.ledger import Ledger
from queues.engine.settle import Report, settle
from queues.errors import WrongState
from queues.models import Item, Lane, Queue, State
from queues.triggers.outcome import Outcome

LOST = "This claim is no longer yours: the attempt has ended, or has not been claimed."


def claim_items(ledger: Ledger, queue: Queue, performer_id: UUID, count: int, lease_ms: int) -> list[int]:
    """The ids of the claimed items, in the queue's order."""
    queue = ledger.queue(queue)
    queue.performer_seen_at = ledger.now
    delays.release_due(ledger, queue)
    claimant = Claimant(performer_id=performer_id, lease_ms=lease_ms)
    return [taken.item_id for taken in claim(ledger, queue, Lane.PERFORMER, count, claimant)]


def claim_item(ledger: Ledger, queue: Queue, item_id: int, performer_id: UUID, lease_ms: int) -> bool:
    """Claim this one item ahead of the others, if it is ready and the holds and limits allow a start."""
    queue = ledger.queue(queue)
    queue.performer_seen_at = ledger.now
    ready = ledger.load(Item.objects.filter(pk=item_id, queue=queue, state=State.READY, lane=Lane.PERFORMER))
    claimant = Claimant(performer_id=performer_id, lease_ms=lease_ms)
    return bool(ready and claim(ledger, queue, Lane.PERFORMER, 1, claimant, only=ready[0]))


def heartbeat(ledger: Ledger, item_id: int, attempt: int, message: str | None = None) -> None:
    item = _claimed(ledger, item_id, attempt)
    item.lease_until = clock.later(ledger.now, item.lease_ms or 0)
    ledger.queue(item.queue_id).performer_seen_at = ledger.now
    ledger.save([item])
    if message:
        progress.record(ledger, [progress.Note(item_id, attempt, item.queue_id, message)])


def report(ledger: Ledger, item_id: int, attempt: int, outcome: Outcome) -> None:
    item = _claimed(ledger, item_id, attempt)
    settle(ledger, [Report(item_id, attempt, item.queue_id, outcome)], by_triggers=False)


def _claimed(ledger: Ledger, item_id: int, attempt: int) -> Item:
    claimed = Item.objects.filter(pk=item_id, attempt=attempt, state=State.ACTIVE, lane=Lane.PERFORMER)
    for item in ledger.load(claimed):
        return item
    raise WrongState(LOST)
