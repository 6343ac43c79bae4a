"""The steps that take a deleted queue's items away. Each is safe to repeat and to run twice at once."""

import time
from contextlib import AbstractContextManager
from datetime import timedelta

from queues.access.actor import Actor
from queues.engine import Ledger, dedup, edits, holds, locked, moves, steps
from queues.errors import Duplicate, Invalid
from queues.models import Item, ItemGroup, JournalEntry, Queue, QueueDeletion, Schedule, Trigger
from queues.models.fields import NEVER
from queues.models.item import UNSTARTED
from queues.operations import archives, journal
from queues.operations.catalogue import catalogue_locked, free_code, require_free_name, save_change
from queues.operations.moves import start_moving
from queues.operations.schedule import follow

# Requests that found the queue before it was deleted still find its row.
LINGER = timedelta(minutes=1)


def empty_queue(deletion: QueueDeletion, seconds: float) -> bool:
    """Returns whether the queue is empty. It stops early when only running items are left."""
    until = time.monotonic() + seconds
    try:
        while _step(deletion, until):
            if time.monotonic() > until:
                return False
    except (Duplicate, Invalid) as refusal:
        _bring_back(deletion, refusal.message)
        raise
    with _locked(deletion) as ledger:
        queue = ledger.queues.get(deletion.queue_id)
        if queue is None:
            return True
        if queue.n_items or _groups_behind(queue.pk) or (deletion.target_id and queue.groups.exists()):
            return False
        if deletion.target_id:
            archives.protect(queue.archives.all(), ledger.queue(deletion.target_id))
            queue.archives.filter(draft=False).update(queue_id=deletion.target_id)
        plan = QueueDeletion.objects.filter(pk=deletion.pk)
        return bool(plan.update(emptied=True, target=None, check_at=ledger.now + LINGER))


def _locked(deletion: QueueDeletion) -> AbstractContextManager[Ledger]:
    return locked(*filter(None, (deletion.queue_id, deletion.target_id)))


def _step(deletion: QueueDeletion, until: float) -> bool:
    for group in _groups_behind(deletion.queue_id):
        if time.monotonic() > until:
            return True
        steps.bring_up_to_date(group, until - time.monotonic())
    with _locked(deletion) as ledger:
        if not QueueDeletion.objects.filter(pk=deletion.pk, emptied=False).exists():
            return False
        queue = ledger.queue(deletion.queue_id)
        if deletion.target_id is None:
            return _remove_some(ledger, queue)
        return _move_some(ledger, queue, ledger.queue(deletion.target_id))


def _groups_behind(queue_id: int) -> list[ItemGroup]:
    behind = ItemGroup.objects.filter(behind=True)
    return [group for group in behind if queue_id in (group.queue_id, group.moving_from_id)]


def _remove_some(ledger: Ledger, queue: Queue) -> bool:
    if queue.n_active:
        return False
    # Newest first: a parent is younger than its children, so no step strands one.
    newest = queue.items.order_by("-id").values_list("id", flat=True)
    ids = sorted(pk for state in moves.AT_REST for pk in newest.filter(state=state)[: moves.MOVE_STEP])
    some = Item.objects.filter(id__among=ids[-moves.MOVE_STEP :])
    edits.cancel(
        ledger, Item.objects.filter(id__among=[i.pk for i in ledger.load(some) if i.state in UNSTARTED])
    )
    edits.remove(ledger, ledger.load(some.all()))
    journal.forget_content(JournalEntry.objects.filter(item_id__among=ids[-moves.MOVE_STEP :]))
    return bool(ids)


def _move_some(ledger: Ledger, queue: Queue, target: Queue) -> bool:
    if group := queue.groups.first():
        start_moving(ledger, group, target)
        return True
    for state in moves.AT_REST:
        loose = queue.items.filter(state=state, group=None).exclude(run_at=NEVER)
        if rows := list(loose.values_list("id", "dedup_key")[: moves.MOVE_STEP]):
            _release_clashing_keys(ledger, queue, target, {key for _, key in rows if key is not None})
            moves.move_items(ledger, Item.objects.filter(id__among=[pk for pk, _ in rows]), target)
            return True
    return False


def _release_clashing_keys(ledger: Ledger, queue: Queue, target: Queue, keys: set[str]) -> None:
    """An item whose key is in use moves without it, so no work is lost."""
    for holders in (dedup.holders(target, keys), dedup.holders(queue, keys).filter(run_at=NEVER)):
        for key in set(holders.values_list("dedup_key", flat=True)):
            dedup.release_key(ledger, queue, str(key))


def _bring_back(deletion: QueueDeletion, reason: str) -> None:
    """The target has come to refuse some items. The queue returns with those that are left."""
    with catalogue_locked(deletion.queue, Queue.objects.filter(pk=deletion.parent_id or 0).first()) as ledger:
        if not QueueDeletion.objects.filter(pk=deletion.pk).delete()[0]:
            return
        queue = ledger.queue(deletion.queue_id)
        queue.deleted_at, queue.code = None, free_code(queue, deletion.code)
        try:
            require_free_name(queue, queue.folders)
        except Duplicate:
            queue.name = f"{queue.name[:100]} ({queue.uuid.hex[:8]})"
        queue.trigger = Trigger.objects.filter(pk=deletion.trigger_id or 0, deleted_at=None).first()
        queue.parent = Queue.objects.filter(pk=deletion.parent_id or 0, deleted_at=None).first()
        holds.renest(ledger, queue)
        for schedule in Schedule.objects.filter(queue=queue):
            follow(ledger, schedule)
        save_change(Actor.system(), ledger, queue, "queue.restored", reason=reason)
