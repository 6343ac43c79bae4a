"""What every change to a queue's settings, place or existence goes through."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, count
from typing import Any

from django.db.models import Q

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, locked
from queues.errors import Duplicate, Forbidden, Invalid, NotFound, StaleVersion
from queues.inputs.queues import is_reserved
from queues.models import Folder, Queue, Role
from queues.operations import journal


@contextmanager
def catalogue_locked(*queues: Queue | None) -> Iterator[Ledger]:
    """Names, codes and nesting span queues, so their writers take turns on the default queue's lock."""
    defaults = Queue.objects.filter(Q(is_default=True) | Q(is_compute_default=True)).values_list("id")
    while True:
        ids = {pk for (pk,) in defaults.all()}
        with locked(*ids, *filter(None, queues), descendants=True) as ledger:
            if ids == {pk for (pk,) in defaults.all()}:
                yield ledger
                return


def still_managed(actor: Actor, ledger: Ledger, queue: Queue, version: int | None = None) -> Queue:
    """The locked copy, unless the queue was deleted, unshared or changed while the lock was awaited."""
    queue = ledger.queue(queue)
    scope.require_role(actor, queue, Role.MANAGER)
    if version is not None and version != queue.version:
        message = (
            f"{queue.modifier or 'Someone'} has changed this queue since you read it. Nothing was saved."
        )
        raise StaleVersion(message, version=queue.version)
    return queue


def save_change(actor: Actor, ledger: Ledger, queue: Queue, action: str, **details: Any) -> None:
    queue.version += 1
    queue.modified_at, queue.modifier = ledger.now, actor.name
    queue.save()
    journal.record(actor, action, queue, **details)


def named_queue(actor: Actor, id_or_code: str, field: str, *roles: Role) -> Queue:
    """A queue named in a body. An unknown one is bad input, not a missing page."""
    try:
        return scope.find_queue(actor, id_or_code, *roles)
    except NotFound as error:
        raise Invalid(error.message, field=field) from None


def require_owner(actor: Actor, queue: Queue) -> None:
    if not actor.has_role_in(queue.folder_id, Role.MANAGER):
        raise Forbidden("This needs the manager role in the queue's own folder, not one it is shared with.")


def require_free_name(queue: Queue, folders: Collection[Folder], field: str = "name") -> None:
    others = Queue.objects.filter(name=queue.name, deleted_at=None).exclude(uuid=queue.uuid)
    if others.filter(Q(folder__in=folders) | Q(shared_with__in=folders)).exists():
        place = "The folder" if len(folders) == 1 else "One of its folders"
        raise Duplicate(f"{place} already has a queue named “{queue.name}”.", field=field)


def free_code(queue: Queue, stem: str) -> str:
    alike = Queue.objects.exclude(uuid=queue.uuid).filter(code__startswith=stem)
    taken = set(alike.values_list("code", flat=True))
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(each for each in candidates if each not in taken and not is_reserved(each))
