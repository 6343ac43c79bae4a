"""How a command names a folder, a queue and an attempt."""

from collections.abc import Sequence

from django.db.models import QuerySet

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import Invalid, NotFound, WrongState
from queues.inputs.queues import CatalogueFilter
from queues.management.options import given
from queues.models import Folder, Item, Queue, Role, User
from queues.models.keys import parse_key
from queues.reports.inbox import folder_reviewers
from queues.reports.queues import matching_queues


def folder_of(actor: Actor, path: str | None, key: str | None) -> Folder:
    folders = {scope.find_folder(actor, name, Role.VIEWER) for name in (path, key) if name is not None}
    if not folders:
        raise Invalid("Name the folder with --folder-path or --folder-key.")
    if len(folders) > 1:
        raise Invalid("--folder-path and --folder-key name different folders.")
    return folders.pop()


def folder_or_all(actor: Actor, path: str | None, key: str | None, everywhere: bool) -> Folder | None:
    if everywhere == (path is not None or key is not None):
        raise Invalid("Give either --folder-path, --folder-key or --all-folders.")
    return None if everywhere else folder_of(actor, path, key)


def folder_if_named(actor: Actor, path: str | None, key: str | None) -> Folder | None:
    return None if path is None and key is None else folder_of(actor, path, key)


def queues_in(actor: Actor, folder: Folder | None, name_part: str | None = None) -> QuerySet[Queue]:
    wanted = given(CatalogueFilter, name=name_part, folder=folder and str(folder.pk))
    return matching_queues(actor, wanted).order_by("name", "pk")


def queues_named(actor: Actor, folder: Folder | None, name: str) -> list[Queue]:
    """A name is unique in a folder only."""
    if found := [queue for queue in queues_in(actor, folder, name) if queue.name == name]:
        return found
    raise NotFound(f"There is no queue named “{name[:128]}”{_in(folder)}.")


def queue_id(actor: Actor, folder: Folder | None, name: str) -> str:
    queue, *others = queues_named(actor, folder, name)
    if others:
        raise Invalid(f"Several folders have a queue named “{name}”. Add --folder-path.")
    return str(queue.uuid)


def queue_with_key(actor: Actor, folder: Folder | None, key: str) -> Queue:
    queue = scope.find_queue(actor, key, Role.VIEWER)
    if not queues_in(actor, folder).filter(pk=queue.pk).exists():
        raise NotFound(f"There is no queue “{key}”{_in(folder)}.")
    return queue


def items_in(actor: Actor, folder: Folder, keys: Sequence[str], *, payloads: bool = False) -> list[Item]:
    queue_ids = set(queues_in(actor, folder).values_list("pk", flat=True))
    items = [scope.find_item(actor, key, Role.VIEWER, payloads=payloads) for key in keys]
    for key, item in zip(keys, items, strict=True):
        if item.queue_id not in queue_ids:
            raise NotFound(f"There is no item “{key}”{_in(folder)}.")
    return items


def attempt_number(item: Item, key: str) -> int:
    """An item's Key stands for its current attempt."""
    parts = parse_key(key)
    return parts.attempt if parts and parts.attempt else item.attempt


def current_item(actor: Actor, folder: Folder, key: str) -> Item:
    (item,) = items_in(actor, folder, [key])
    if attempt_number(item, key) != item.attempt:
        raise WrongState(f"That attempt was retried. The item's UniqueKey is now {item.unique_key}.")
    return item


def reviewer_with_key(actor: Actor, folder: Folder, key: str) -> User:
    for user in folder_reviewers(actor, str(folder.pk)):
        if user.pk == scope.as_uuid(key):
            return user
    raise NotFound(f"There is no reviewer with the key “{key[:100]}”{_in(folder)}. See get-reviewers.")


def _in(folder: Folder | None) -> str:
    return f" in the folder {folder}" if folder else ""
