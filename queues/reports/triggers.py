from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.queues import CatalogueFilter
from queues.models import Role, Trigger, TriggerKind
from queues.reports.paging import page_of
from queues.reports.shape import Listing, Shape


class TriggerShape(Shape):
    """Headers' values are never told."""

    id: str
    name: str
    kind: str
    description: str
    folder: str
    url: str | None
    method: str | None
    header_names: list[str]
    body: Any
    timeout_ms: int
    repeatable: bool
    version: int
    created: datetime


def get_trigger(actor: Actor, id_or_name: str | UUID) -> TriggerShape:
    return shape_trigger(scope.find_trigger(actor, id_or_name, Role.VIEWER))


def list_triggers(actor: Actor, wanted: CatalogueFilter) -> Listing[TriggerShape]:
    return page_of(matching_triggers(actor, wanted), wanted).shaped(shape_trigger)


def matching_triggers(actor: Actor, wanted: CatalogueFilter) -> QuerySet[Trigger]:
    found = scope.triggers(actor, Role.VIEWER).filter(name__icontains=wanted.name).select_related("folder")
    if wanted.folder:
        found = found.filter(folder=scope.find_folder(actor, wanted.folder, Role.VIEWER))
    return found


def shape_trigger(trigger: Trigger) -> TriggerShape:
    is_http = trigger.kind == TriggerKind.HTTP
    return TriggerShape(
        id=trigger.public_id,
        name=trigger.name,
        kind=trigger.kind,
        description=trigger.description,
        folder=trigger.folder.path,
        url=trigger.url if is_http else None,
        method=trigger.method if is_http else None,
        header_names=list(trigger.headers),
        body=trigger.body,
        timeout_ms=trigger.timeout_ms,
        repeatable=trigger.repeatable,
        version=trigger.version,
        created=trigger.created_at,
    )
