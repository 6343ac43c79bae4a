"""The way in to the reports on one queue, which take it once it is found, and its status in brief."""

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock
from queues.models import Queue, Role
from queues.reports.holds import explain_holds
from queues.reports.reasons import Why
from queues.reports.shape import Shape
from queues.reports.why import why_queue


class StatusShape(Shape):
    status: str
    holds: list[str]


class QueueWhyShape(Shape):
    why: Why | None
    holds: list[Why]


class ItemWhyShape(Shape):
    why: Why | None


class CountShape(Shape):
    count: int


def viewed_queue(actor: Actor, id_or_code: str) -> Queue:
    return scope.find_queue(actor, id_or_code, Role.VIEWER)


def status_of(queue: Queue) -> StatusShape:
    return StatusShape(status="paused" if queue.holds else "waiting", holds=queue.holds)


def explain_queue(actor: Actor, queue: Queue) -> QueueWhyShape:
    holds = list(explain_holds(queue, clock.now(), actor))
    return QueueWhyShape(why=holds[0] if holds else why_queue(queue, actor), holds=holds)
