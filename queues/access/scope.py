"""What an actor may see and use. What they may not see is not found; what they may not do is forbidden.

Where several roles are named, any one of them is enough.
"""

from uuid import UUID

from django.db.models import Q, QuerySet

from queues.access.actor import Actor
from queues.errors import Forbidden, Invalid, NotFound
from queues.models import Folder, Item, Queue, Role, Trigger, TriggerKind
from queues.models.item import PAYLOADS
from queues.models.keys import parse_key

ANY_ROLE = (Role.VIEWER, Role.PERFORMER)
MAY_ADD = (Role.OPERATOR, Role.PERFORMER)


def folders(actor: Actor, *roles: Role) -> QuerySet[Folder]:
    return (
        Folder.objects.all() if actor.is_superuser else Folder.objects.filter(pk__in=actor.folder_ids(*roles))
    )


def queues(actor: Actor, *roles: Role) -> QuerySet[Queue]:
    living = Queue.objects.filter(deleted_at=None)
    if actor.is_superuser:
        return living
    folder_ids = actor.folder_ids(*roles)
    shared = Queue.shared_with.through.objects.filter(folder_id__in=folder_ids).values("queue_id")
    return living.filter(Q(folder_id__in=folder_ids) | Q(pk__in=shared))


def triggers(actor: Actor, *roles: Role) -> QuerySet[Trigger]:
    living = Trigger.objects.filter(deleted_at=None)
    return living if actor.is_superuser else living.filter(folder_id__in=actor.folder_ids(*roles))


def has_role(actor: Actor, queue: Queue, *roles: Role) -> bool:
    if actor.has_role_in(queue.folder_id, *roles):
        return True
    return any(actor.has_role_in(folder.pk, *roles) for folder in queue.shared_with.all())


def require_role(actor: Actor, queue: Queue, *roles: Role, missing: str = "There is no such queue.") -> None:
    if queue.deleted_at is None and has_role(actor, queue, *roles):
        return
    if queue.deleted_at or not has_role(actor, queue, *ANY_ROLE):
        raise NotFound(missing)
    raise _forbidden(roles)


def find_folder(actor: Actor, path_or_id: str | UUID, *roles: Role) -> Folder:
    text = _searchable(path_or_id).strip("/")
    folder = folders(actor, *ANY_ROLE).filter(Q(path=text) | Q(pk=as_uuid(text))).first()
    if folder is None:
        raise NotFound(f"There is no folder “{text}”.")
    if not actor.has_role_in(folder.pk, *roles):
        raise _forbidden(roles)
    return folder


def find_queue(actor: Actor, id_or_code: str | UUID, *roles: Role) -> Queue:
    text = _searchable(id_or_code)
    missing = f"There is no queue “{text}”."
    by = Q(uuid=uuid) if (uuid := as_uuid(text)) else Q(code=text)
    for queue in Queue.objects.filter(by):
        require_role(actor, queue, *roles, missing=missing)
        return queue
    raise NotFound(missing)


def find_default_queue(actor: Actor, *roles: Role, compute: bool = False) -> Queue:
    candidates = Queue.objects.filter(
        Q(is_default=True) | Q(is_compute_default=True) if compute else Q(is_default=True)
    )
    missing = "There is no default queue that you may use. Name a queue."
    for queue in candidates.order_by("-is_compute_default")[:1]:
        require_role(actor, queue, *roles, missing=missing)
        return queue
    raise NotFound(missing)


def find_trigger(actor: Actor, id_or_name: str | UUID, *roles: Role, near: UUID | None = None) -> Trigger:
    """Of several triggers with one name, the one in the folder `near` wins."""
    text = _searchable(id_or_name)
    found = list(triggers(actor, *ANY_ROLE).filter(Q(uuid=as_uuid(text)) | Q(name=text)))
    if not found:
        raise NotFound(f"There is no trigger “{text}”.")
    if len(found) > 1:
        found = [t for t in found if t.folder_id == near] or [t for t in found if t.kind != TriggerKind.HTTP]
        if len(found) != 1:
            raise Invalid(f"Several folders have a trigger named “{text}”. Give its id.")
    if not actor.has_role_in(found[0].folder_id, *roles):
        raise _forbidden(roles)
    return found[0]


def usable_trigger(
    actor: Actor, id_or_name: str | UUID, folder_id: UUID, field: str = "trigger_id"
) -> Trigger:
    """A trigger named in a body, for work in this folder. An unknown one is bad input, not a missing page."""
    try:
        return find_trigger(actor, id_or_name, *MAY_ADD, near=folder_id)
    except NotFound as error:
        raise Invalid(error.message, field=field) from None


def trigger_for(actor: Actor, id_or_name: str, queue: Queue) -> Trigger:
    """For this queue's items. Its own trigger may live in a folder that the actor can't see."""
    if queue.trigger and id_or_name == queue.trigger.public_id:
        return queue.trigger
    return usable_trigger(actor, id_or_name, queue.folder_id)


def find_item(actor: Actor, key: str | UUID, *roles: Role, payloads: bool = True) -> Item:
    """By its key, or by the uniqueKey of any of its attempts. `parse_key` tells which attempt that was."""
    missing = f"There is no item “{_searchable(key)}”."
    if parts := parse_key(key):
        found = Item.objects.filter(pk=parts.item_id, nonce=parts.nonce, attempt__gte=parts.attempt)
        for item in found.select_related("queue").defer(*(() if payloads else PAYLOADS)):
            require_role(actor, item.queue, *roles, missing=missing)
            return item
    raise NotFound(missing)


def as_uuid(text: str) -> UUID | None:
    try:
        return UUID(text) if len(text) == 36 else None
    except ValueError:
        return None


def _searchable(name: str | UUID) -> str:
    """No stored name has NUL or a lone surrogate, and neither can be sent to a database."""
    return str(name)[:300].replace("\0", "\\u0000").encode(errors="backslashreplace").decode()


def _forbidden(roles: tuple[Role, ...]) -> Forbidden:
    return Forbidden(f"This needs the {' or '.join(roles)} role in the folder.")
