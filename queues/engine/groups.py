"""A group is accepted, paused or stopped by a flag on its row. Its items catch up in steps."""

from django.db.models import QuerySet

from queues.engine import guard, staging
from queues.engine.ledger import STEP, Ledger
from queues.errors import WrongState
from queues.models import Item, ItemGroup, Queue, State
from queues.models.item import UNSTARTED


def open_group(ledger: Ledger, queue: Queue, label: str, trial_size: int | None = None) -> ItemGroup:
    group = ItemGroup.objects.create(queue=queue, label=label, trial_size=trial_size, created_at=ledger.now)
    return ledger.group(group)


def accept(ledger: Ledger, group: ItemGroup) -> None:
    """From this commit on, every staged item will enter the queue."""
    group = ledger.group(group)
    if group.stopped_at:
        raise WrongState("The batch was stopped before its file was read.")
    group.accepted_at = group.accepted_at or ledger.now
    group.behind = True


def pause(ledger: Ledger, group: ItemGroup) -> bool:
    group = ledger.group(group)
    if group.paused or not group.is_open:
        return False
    group.paused = group.behind = True
    return True


def resume(ledger: Ledger, group: ItemGroup) -> bool:
    """Ends a trial too."""
    group = ledger.group(group)
    if not group.paused and group.trial_size is None:
        return False
    group.paused, group.trial_size, group.behind = False, None, True
    return True


def stop_unless_finished(ledger: Ledger, group: ItemGroup) -> bool:
    """Cancel what has not started; running items finish. Staged items of a group not accepted are dropped."""
    group = ledger.group(group)
    if not group.is_open:
        return False
    guard.require_safe(stoppable(group), guard.Change.GIVE_UP)
    group.stopped_at, group.paused, group.trial_size, group.behind = ledger.now, False, None, True
    return True


def stoppable(group: ItemGroup) -> QuerySet[Item]:
    """The items that a stop keeps from ever running again."""
    return Item.objects.filter(group=group, queue_id__among=queue_ids(group))


def queue_ids(group: ItemGroup) -> list[int]:
    """The queues to lock for a change to this group."""
    return [group.queue_id, *([group.moving_from_id] if group.moving_from_id else [])]


def catch_up(ledger: Ledger, group: ItemGroup) -> bool:
    """One step. Returns whether the group is still behind."""
    group = ledger.group(group)
    if not _move_some(ledger, group) and not _take_chunk(ledger, group):
        group.behind = False
    return group.behind


def _move_some(ledger: Ledger, group: ItemGroup) -> bool:
    def some(state: State) -> QuerySet[Item]:
        count = getattr(group, f"n_{state}")
        return Item.objects.filter(group=group, state=state).order_by("id")[: min(count, STEP)]

    if group.stopped_at:
        return any(
            ledger.move(some(state), state=State.CANCELED, ended_at=ledger.now)
            for state in reversed(UNSTARTED)
        )
    if group.holding:
        return any(ledger.move(some(state), state=State.HELD) for state in (State.READY, State.DELAYED))
    if group.trial_size is not None or not group.n_held:
        return False
    held = list(some(State.HELD).values_list("id", "run_at"))
    for state, deferred in ((State.READY, False), (State.DELAYED, True)):
        ids = [pk for pk, run_at in held if (run_at > ledger.now) == deferred]
        ledger.move(Item.objects.filter(id__among=ids), state=state)
    return bool(held)


def _take_chunk(ledger: Ledger, group: ItemGroup) -> bool:
    if not group.staged or not (group.accepted_at or group.stopped_at):
        return False
    if group.accepted_at:
        staging.enter_chunk(ledger, group)
    else:
        staging.discard_chunk(group)
    return True


def note_ending(ledger: Ledger, group: ItemGroup) -> None:
    """Record, once, that the last item has ended; and afterwards, that the totals have moved."""
    if group.finished_at:
        if group.totals != ledger.loaded_copy(group).totals:
            group.changed_at, group.has_news = ledger.now, True
    elif (group.accepted_at or group.stopped_at) and not group.staged and not group.n_unfinished:
        group.finished_at, group.final_totals, group.has_news = ledger.now, group.totals, True
    if group.finished_at and not group.n_unfinished:
        group.paused, group.trial_size = False, None
