from typing import Any
from uuid import UUID

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, holds, locked
from queues.inputs.schedule import ScheduleInput
from queues.models import Role, Schedule
from queues.operations import journal
from queues.operations.catalogue import save_change, still_managed
from queues.reports.schedule import schedule_of


def set_schedule(actor: Actor, id_or_code: str | UUID, new: ScheduleInput) -> None:
    """It takes effect before this returns. One with no windows and no dates never pauses."""
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    after: dict[str, Any] = new.model_dump(mode="json", exclude={"version"})
    after["blackout_dates"] = sorted(set(after["blackout_dates"]))
    with locked(queue, descendants=True) as ledger:
        queue = still_managed(actor, ledger, queue, new.version)
        schedule = schedule_of(queue)
        before = {name: getattr(schedule, name) for name in after}
        if before != after:
            vars(schedule).update(after)
            follow(ledger, schedule)
            save_change(actor, ledger, queue, "queue.scheduled", **journal.changes(before, after))


def follow(ledger: Ledger, schedule: Schedule) -> None:
    """Set the hold as the schedule now has it, and note when to look again."""
    holds.set_schedule_hold(ledger, ledger.queue(schedule.queue_id), schedule.holds_at(ledger.now))
    schedule.check_at = schedule.next_change(ledger.now)
    schedule.save()
