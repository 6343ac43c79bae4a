from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import prefetch_related_objects

from queues import limits
from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.item_filter import ItemQuery
from queues.models import Dependency, Item, Role
from queues.models.item import PAYLOADS
from queues.models.keys import format_key
from queues.operations.flow_safety import Dependents
from queues.reports.item_matches import Matches
from queues.reports.paging import Page
from queues.reports.shape import Listing, Shape

SCAN_SECONDS = 0.7
RELATED = ("queue", "group", "trigger", "reviewer")


class ErrorShape(Shape):
    kind: str | None
    message: str


class ItemShape(Shape):
    key: str
    unique_key: str
    queue_id: UUID
    version: int
    state: str
    attempt: int
    priority: str
    created: datetime
    content: dict[str, Any] | None = None
    reference: str | None = None
    defer_date: datetime | None = None
    due_date: datetime | None = None
    trigger_id: str | None = None
    dedup_key: str | None = None
    depends_on: list[str] = []
    on_child_failure: str | None = None
    result: Any = None
    error: ErrorShape | None = None
    review_status: str = "None"
    reviewer: str | None = None
    batch_id: UUID | None = None
    started: datetime | None = None
    ended: datetime | None = None

    @classmethod
    def outline(cls, item: Item, **details: Any) -> "ItemShape":
        """Enough to name the item, for someone who may not read it."""
        return cls(
            key=item.key,
            unique_key=item.unique_key,
            queue_id=item.queue.uuid,
            version=item.version,
            state=item.state,
            attempt=item.attempt,
            priority=item.get_priority_display(),
            created=item.created_at,
            dedup_key=item.dedup_key,
            **details,
        )

    @classmethod
    def of(cls, item: Item, depends_on: Sequence[str] = ()) -> "ItemShape":
        """`item_shapes` also finds `depends_on`, and loads what many items share at once."""
        error = item.error
        return cls.outline(
            item,
            content=item.content,
            reference=item.reference,
            defer_date=item.defer_at,
            due_date=item.due_at,
            trigger_id=item.trigger.public_id if item.trigger else None,
            depends_on=depends_on,
            on_child_failure=item.on_child_failure,
            result=item.result,
            error=ErrorShape(kind=item.failure_kind, message=error["message"]) if error else None,
            review_status=item.review_status,
            reviewer=item.reviewer.username if item.reviewer else None,
            batch_id=item.group.uuid if item.group else None,
            started=item.started_at,
            ended=item.ended_at,
        )


class ItemListing(Listing[ItemShape]):
    total: int | None
    examined: int
    unsearched_queues: list[UUID]


class DependentsShape(Shape):
    keys: list[str]
    count: int
    some_hidden: bool

    @classmethod
    def of(cls, found: Dependents) -> "DependentsShape":
        return cls(keys=[item.key for item in found.listed], count=found.count, some_hidden=found.some_hidden)


@dataclass(frozen=True)
class ItemPage(Page[Item]):
    """A page that is short but has a `next` ran out of time: its cursor resumes the scan."""

    matches: Matches
    examined: int


def item_shapes(actor: Actor, items: Sequence[Item]) -> list[ItemShape]:
    prefetch_related_objects(items, *RELATED)
    children = defaultdict(list)
    if parent_ids := [item.pk for item in items if item.on_child_failure]:
        seen = set(scope.queues(actor, *scope.ANY_ROLE).values_list("id", flat=True))
        links = Dependency.objects.filter(parent_id__among=parent_ids).values_list(
            "id", "parent_id", "child_id", "child__nonce", "child__queue_id"
        )
        for _, parent_id, child_id, nonce, queue_id in sorted(links):
            if queue_id in seen:
                children[parent_id].append(format_key(child_id, nonce))
    return [ItemShape.of(item, children[item.pk]) for item in items]


def item_shape(actor: Actor, item: Item) -> ItemShape:
    return item_shapes(actor, [item])[0]


def added_shape(actor: Actor, item: Item, created: bool) -> ItemShape:
    """A deduplication key may lead to another's item, which a performer has no right to read."""
    if created or scope.has_role(actor, item.queue, Role.VIEWER):
        return item_shape(actor, item)
    return ItemShape.outline(item)


def list_items(
    actor: Actor,
    query: ItemQuery,
    *,
    seconds: float | None = SCAN_SECONDS,
    payloads: Sequence[str] = PAYLOADS,
) -> ItemPage:
    """With an offset, or with `seconds=None`, the page is filled however long that takes."""
    matches = Matches(actor, query)
    found = matches.first(query.limit, int(query.cursor) if query.cursor else None, query.offset, seconds)
    cursor = None if found.cursor is None else str(found.cursor)
    return ItemPage(load_items(found.ids, payloads), cursor, matches, found.examined)


def item_listing(actor: Actor, query: ItemQuery) -> ItemListing:
    page = list_items(actor, query)
    return ItemListing(
        items=item_shapes(actor, page.rows),
        next=page.next,
        total=page.matches.count,
        examined=page.examined,
        unsearched_queues=[queue.uuid for queue in page.matches.unsearched],
    )


def exact_references(matches: Matches, limit: int = 5) -> list[Item]:
    """The matches whose whole reference is the searched text. An index finds these ahead of the scan."""
    if not matches.search or len(matches.search) > limits.REFERENCE_CHARS:
        return []
    query = ItemQuery.model_validate(dict(matches.by) | {"reference": matches.search, "limit": limit})
    return list_items(matches.actor, query, seconds=0, payloads=()).rows


def load_items(ids: Sequence[int], payloads: Sequence[str] = PAYLOADS) -> list[Item]:
    found = Item.objects.filter(id__among=ids).defer(*(name for name in PAYLOADS if name not in payloads))
    return sorted(found.prefetch_related(*RELATED), key=lambda item: -item.pk)


def keys_of(item_ids: Iterable[int | None], queue_ids: Container[int]) -> dict[int | None, str]:
    """The keys of those items that are still in these queues."""
    rows = Item.objects.filter(id__among=list(filter(None, item_ids))).values_list("id", "nonce", "queue_id")
    return {pk: format_key(pk, nonce) for pk, nonce, queue_id in rows if queue_id in queue_ids}
