"""Reports on one queue take it as `viewed_queue` finds it, which is where the role is checked."""

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock
from queues.models import Queue, Role
from queues.reports.holds import explain_holds
from queues.reports.reasons import Why
from queues.reports.shape import Shape
from queues.reports.why import why_queue


class QueueWhyShape(Shape):
    why: Why | None
    holds: list[Why]


class ItemWhyShape(Shape):
    why: Why | None


class CountShape(Shape):
    count: int


def viewed_queue(actor: Actor, id_or_code: str) -> Queue:
    return scope.find_queue(actor, id_or_code, Role.VIEWER)


def explain_queue(actor: Actor, queue: Queue) -> QueueWhyShape:
    holds = list(explain_holds(queue, clock.now(), actor))
    return QueueWhyShape(why=holds[0] if holds else why_queue(queue, actor), holds=holds)
