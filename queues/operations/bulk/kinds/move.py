from collections.abc import Callable, Iterable, Sequence

from queues.access.actor import Actor
from queues.engine import dedup, edits, moves, references
from queues.inputs.queues import Destination
from queues.models import Item, Queue, State
from queues.models.fields import NEVER
from queues.models.item import FINAL, UNSTARTED
from queues.operations.bulk.kind import BulkKind, Step
from queues.operations.moves import find_destination


class Move(BulkKind):
    name, label, past = "move", "Move", "Moved"
    effect = "Each item keeps its state and its trigger. A batch's items move only with their batch."
    position = 80
    states = (*UNSTARTED, *FINAL)
    parameters = Destination
    oldest_first = True

    def check(self, actor: Actor, parameters: Destination, queues: Sequence[Queue]) -> None:
        target = find_destination(actor, parameters)
        for source in queues:
            moves.require_movable(source, target)

    def other_queues(self, actor: Actor, parameters: Destination) -> Iterable[Queue]:
        return [find_destination(actor, parameters)]

    def apply(self, step: Step) -> None:
        target = step.ledger.queue(find_destination(step.actor, step.parameters))
        step.keep([i.pk for i in step.items if i.queue_id != target.pk], "They are in that queue already")
        step.keep([i.pk for i in step.items if not i.group_id], "They belong to a batch, which moves whole")
        _skip_taken_keys(step, target)
        if target.enforce_unique_reference:
            taken = references.taken(target, {item.reference for item in step.items if item.reference})
            reason = "Their reference is already used in that queue"
            _keep_first(
                step, taken, lambda item: None if item.state == State.CANCELED else item.reference, reason
            )
        step.items = moves.move_items(step.ledger, edits.selection_of(step.items), target)
        step.record("item.moved")


def _skip_taken_keys(step: Step, target: Queue) -> None:
    keys = {item.dedup_key for item in step.items if item.dedup_key is not None}
    if not keys:
        return
    taken = set(dedup.holders(target, keys).values_list("dedup_key", flat=True))
    for source, _ in step.by_queue():
        taken |= set(dedup.holders(source, keys).filter(run_at=NEVER).values_list("dedup_key", flat=True))
    reason = "Another unfinished item has their deduplication key"
    _keep_first(step, taken, lambda item: None if item.state in FINAL else item.dedup_key, reason)


def _keep_first(
    step: Step, used: Iterable[str | None], value_of: Callable[[Item], str | None], reason: str
) -> None:
    """Of the items that share a value keep the first, unless that value is in use."""
    taken, kept = set(used), []
    for item in step.items:
        value = value_of(item)
        if not value or value not in taken:
            kept.append(item.pk)
        taken.add(value)
    step.keep(kept, reason)
