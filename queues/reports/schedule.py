from datetime import date, datetime
from uuid import UUID

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock
from queues.models import Queue, Role, Schedule
from queues.reports.shape import Shape


class WindowShape(Shape):
    days: list[str]
    start: str
    end: str


class ScheduleShape(Shape):
    time_zone: str
    windows: list[WindowShape]
    blackout_dates: list[date]
    paused: bool
    next_change: datetime | None
    version: int


def schedule_of(queue: Queue) -> Schedule:
    """A queue without one has an empty schedule."""
    return Schedule.objects.filter(queue=queue).first() or Schedule(queue=queue, time_zone="UTC")


def next_change(queue: Queue, now: datetime) -> datetime | None:
    """When the schedule next holds the queue or lets it go. None if it never will."""
    return schedule_of(queue).next_change(now)


def get_schedule(actor: Actor, id_or_code: str | UUID) -> ScheduleShape:
    queue = scope.find_queue(actor, id_or_code, Role.VIEWER)
    schedule = schedule_of(queue)
    return ScheduleShape(
        time_zone=schedule.time_zone,
        windows=schedule.windows,
        blackout_dates=schedule.blackout_dates,
        paused=queue.schedule_hold,
        next_change=schedule.next_change(clock.now()),
        version=queue.version,
    )
