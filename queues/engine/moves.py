"""Items move between queues, keeping their triggers. A group moves whole, and is held meanwhile."""

from collections.abc import Sequence

from django.db.models import QuerySet

from queues import codec
from queues.engine import dedup, flows, references, sql
from queues.engine.add import open_queue
from queues.engine.ledger import Ledger
from queues.errors import Duplicate, Invalid, WrongState
from queues.models import Attempt, Dependency, Item, ItemGroup, JournalEntry, ProgressNote, Queue, State
from queues.models.discussion import Attachment, Comment
from queues.models.fields import NEVER
from queues.models.item import PAYLOADS, UNFINISHED

MOVE_STEP = 500
AT_REST = [state.value for state in State if state != State.ACTIVE]


def require_movable(source: Queue, target: Queue) -> None:
    if source.encrypted and not target.encrypted:
        raise Invalid(f"“{source}” is encrypted and “{target}” is not, so its items can't move there.")


def move_items(ledger: Ledger, selection: QuerySet[Item], target: Queue) -> list[Item]:
    """Move items that belong to no group. The ledger must hold their queues and the target."""
    items = [item for item in ledger.load(selection) if item.queue_id != target.pk]
    for item in items:
        if item.group_id:
            raise WrongState(f"The item {item} belongs to a batch, and a batch moves whole.")
        if item.state == State.ACTIVE or item.run_at == NEVER:
            raise WrongState(f"The item {item} is running, or waits behind one that is.")
    _move(ledger, items, open_queue(ledger, target))
    return items


def move_group(ledger: Ledger, group: ItemGroup, target: Queue) -> None:
    """Start the move. `follow_group` carries it out."""
    group, target = ledger.group(group), open_queue(ledger, target)
    if group.queue_id == target.pk:
        return
    if group.moving_from_id or group.staged or not (group.accepted_at or group.stopped_at):
        raise WrongState(f"The batch “{group}” is still being imported or moved.")
    if group.trial_size is not None:
        raise WrongState(f"The batch “{group}” is in its trial run. Continue or stop it first.")
    source = ledger.queue(group.queue_id)
    require_movable(source, target)
    if target.enforce_unique_reference:
        _require_free(target, Item.objects.filter(group=group))
    group.moving_from_id, group.queue_id, group.behind = source.pk, target.pk, True


def follow_group(ledger: Ledger, group: ItemGroup) -> bool:
    """One step. Returns whether it moved anything: running items are waited for."""
    group = ledger.group(group)
    if group.moving_from_id is None:
        return False
    for state in AT_REST:
        left = Item.objects.filter(group=group, state=state, id__gt=group.moved_through.get(state, 0))
        rows = list(left.order_by("id").values_list("id", "queue_id")[:MOVE_STEP])
        if rows:
            ids = [pk for pk, queue_id in rows if queue_id == group.moving_from_id]
            _move(
                ledger,
                ledger.load(Item.objects.filter(id__among=ids)),
                ledger.queue(group.queue_id),
                checked=True,
            )
            group.moved_through = {**group.moved_through, state: rows[-1][0]}
            return True
    if group.n_active:
        return False
    # An item that changed state behind the cursor needs another pass.
    group.moved_through = {}
    if not Item.objects.filter(group=group, queue_id=group.moving_from_id).exists():
        group.moving_from_id = None
    return True


def _move(ledger: Ledger, items: Sequence[Item], target: Queue, *, checked: bool = False) -> None:
    if not items:
        return
    ids = [item.pk for item in items]
    sources = [ledger.queue(queue_id) for queue_id in {item.queue_id for item in items}]
    for source in sources:
        require_movable(source, target)
    if not checked:
        _require_free(target, Item.objects.filter(id__among=ids))
        _require_free_keys(ledger, target, items)
    # Whoever locks a source now locks the target too, which covers the children of moved parents.
    if any(item.on_child_failure for item in items):
        flows.link_queues(ledger, [source.pk for source in sources], target.pk)
    for queue_id in set(
        Dependency.objects.filter(child_id__among=ids).values_list("parent__queue_id", flat=True)
    ):
        flows.link_queues(ledger, [target.pk], queue_id)
    if target.encrypted and not all(source.encrypted for source in sources):
        _seal(ids)
    for item in items:
        item.queue_id = target.pk
    ledger.save(items)
    JournalEntry.objects.filter(item_id__among=ids).update(queue=target)
    ledger.event(target.pk, "moved in", len(items), min(ids))


def _require_free(target: Queue, items: QuerySet[Item]) -> None:
    if not target.enforce_unique_reference:
        return
    wanted = [r for r in items.exclude(state=State.CANCELED).values_list("reference", flat=True) if r]
    taken = references.taken(target, wanted)
    for reference in wanted:
        if reference in taken:
            raise references.duplicate(reference)
        taken.add(reference)


def _require_free_keys(ledger: Ledger, target: Queue, items: Sequence[Item]) -> None:
    keyed = [item for item in items if item.dedup_key is not None and item.state in UNFINISHED]
    for source_id in {item.queue_id for item in keyed}:
        keys = {item.dedup_key for item in keyed if item.queue_id == source_id and item.dedup_key is not None}
        if holder := dedup.holders(target, keys).first():
            raise Duplicate(f"“{target}” already has an unfinished item with the key “{holder.dedup_key}”.")
        if follow_up := dedup.holders(source_id, keys).filter(run_at=NEVER).first():
            raise WrongState(f"The item {follow_up} waits behind one of these items.")


def _seal(item_ids: Sequence[int]) -> None:
    for rows, columns in (
        (Item.objects.filter(id__among=item_ids), PAYLOADS),
        (Attempt.objects.filter(item_id__among=item_ids), ("stored_error",)),
        (ProgressNote.objects.filter(item_id__among=item_ids), ("stored_message",)),
        (JournalEntry.objects.filter(item_id__among=item_ids), ("stored_details",)),
        (Comment.objects.filter(item_id__among=item_ids), ("stored_text",)),
    ):
        loaded = list(rows.only(*columns))
        for row in loaded:
            for column in columns:
                if (stored := getattr(row, column)) is not None:
                    setattr(row, column, codec.seal(codec.unseal(stored), encrypted=True))
        sql.update_models(loaded, columns)
    for attachment in Attachment.objects.filter(item_id__among=item_ids, sealed=False):
        attachment.reseal()
