"""Pausing and resuming several queues at once. If one of them is refused, none changes."""

from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.overview import PauseSelection, QueueSelection
from queues.models import Queue, Role
from queues.operations.control import pause_queue, resume_queue


def pause_queues(actor: Actor, selection: PauseSelection) -> list[Queue]:
    return [pause_queue(actor, queue.uuid, selection) for queue in _operated(actor, selection)]


def resume_queues(actor: Actor, selection: QueueSelection) -> list[Queue]:
    """Returns the queues as they are afterwards: resuming one may have freed another."""
    ids = [resume_queue(actor, queue.uuid).pk for queue in _operated(actor, selection)]
    return list(Queue.objects.filter(id__among=ids).order_by("name"))


def _operated(actor: Actor, selection: QueueSelection) -> list[Queue]:
    return list(dict.fromkeys(scope.find_queue(actor, name, Role.OPERATOR) for name in selection.queues))
