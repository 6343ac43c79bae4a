"""The catalogue of queues, as one actor may see it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet, prefetch_related_objects

from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.queues import CatalogueFilter
from queues.models import Folder, Queue, Role
from queues.reports.paging import page_of
from queues.reports.shape import Listing, Shape

HIDDEN = "…"


class QueueShape(Shape):
    id: UUID
    name: str
    code: str
    description: str
    metadata: dict[str, Any]
    folder: str | None
    folders: list[str]
    parent: UUID | None
    uri: str
    status: Literal["waiting", "paused"]
    holds: list[str]
    default: bool
    compute_default: bool
    trigger_id: str | None
    priority: int
    concurrency_limit: int | None
    max_retries: int
    auto_retry: bool
    retry_delay_ms: int
    cooldown_ms: int
    enforce_unique_reference: bool
    encrypted: bool
    breaker_threshold: int | None
    retention_action: str
    retention_days: int
    stale_retention_action: str
    stale_retention_days: int
    version: int
    created: datetime
    creator: str
    modified: datetime
    modifier: str


class Ancestor(NamedTuple):
    uuid: UUID
    name: str
    code: str


class Lineage:
    """Where queues are nested. An ancestor that the actor may not see is None."""

    def __init__(self, actor: Actor) -> None:
        parents = Queue.objects.filter(pk__in=Queue.objects.values("parent_id"))
        self._above = dict(parents.values_list("id", "parent_id"))
        seen = scope.queues(actor, Role.VIEWER).filter(id__among=self._above)
        self._seen = {pk: Ancestor(*rest) for pk, *rest in seen.values_list("id", *Ancestor._fields)}

    def ancestors(self, queue: Queue) -> list[Ancestor | None]:
        """From the top down."""
        found, above = [], queue.parent_id
        while above is not None:
            found.append(self._seen.get(above))
            above = self._above.get(above)
        return found[::-1]

    def uri(self, queue: Queue) -> str:
        names = (above.name if above else HIDDEN for above in self.ancestors(queue))
        return "/".join([settings.QC_WORKSPACE_NAME, *names])

    def parent(self, queue: Queue) -> Ancestor | None:
        return self._seen.get(queue.parent_id or 0)


def get_queue(actor: Actor, id_or_code: str | UUID) -> QueueShape:
    return shape_queue(actor, scope.find_queue(actor, id_or_code, Role.VIEWER))


def list_queues(actor: Actor, wanted: CatalogueFilter) -> Listing[QueueShape]:
    page = page_of(matching_queues(actor, wanted), wanted)
    return Listing(items=shape_queues(actor, page.rows), next=page.next)


def matching_queues(actor: Actor, wanted: CatalogueFilter) -> QuerySet[Queue]:
    found = scope.queues(actor, Role.VIEWER)
    if wanted.name:
        found = found.filter(Q(name__icontains=wanted.name) | Q(code=wanted.name))
    if wanted.folder:
        found = found.filter(scope.find_folder(actor, wanted.folder, Role.VIEWER).lists_queue)
    return found


def visible_folders(actor: Actor, queue: Queue) -> list[Folder]:
    """Its own folder first."""
    return [folder for folder in queue.folders if actor.has_role_in(folder.pk, Role.VIEWER)]


def shape_queue(actor: Actor, queue: Queue) -> QueueShape:
    return shape_queues(actor, [queue])[0]


def shape_queues(actor: Actor, queues: Sequence[Queue]) -> list[QueueShape]:
    prefetch_related_objects(queues, "folder", "shared_with", "trigger")
    lineage = Lineage(actor)
    return [_shape(queue, lineage, [f.path for f in visible_folders(actor, queue)]) for queue in queues]


def _shape(queue: Queue, lineage: Lineage, folders: list[str]) -> QueueShape:
    parent = lineage.parent(queue)
    derived = {
        "id": queue.uuid,
        "folder": folders[0] if folders else None,
        "folders": folders,
        "parent": parent and parent.uuid,
        "uri": lineage.uri(queue),
        "status": "paused" if queue.holds else "waiting",
        "default": queue.is_default,
        "compute_default": queue.is_compute_default,
        "trigger_id": queue.trigger and queue.trigger.public_id,
        "created": queue.created_at,
        "modified": queue.modified_at,
    }
    stored = {name: getattr(queue, name) for name in QueueShape.model_fields if name not in derived}
    return QueueShape.model_validate(stored | derived)
