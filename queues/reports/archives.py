"""Archives: which there are, what retention skipped, and the items inside them."""

import gzip
import heapq
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from pydantic_core import from_json

from queues import codec, stored_files
from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.inputs.paging import Paging
from queues.models import Archive, Item, ItemGroup, Priority, Queue, Role, Rule
from queues.models.keys import parse_key
from queues.reports.paging import Page, page_of
from queues.reports.shape import Shape

MERGED_AT_ONCE = 200
TIMES = {
    "created_at": "created",
    "defer_at": "deferDate",
    "due_at": "dueDate",
    "started_at": "started",
    "ended_at": "ended",
}


class ArchiveShape(Shape):
    id: UUID
    name: str
    queue_code: str
    rule: Rule
    count: int
    size: int
    encrypted: bool
    created: datetime
    first_added: datetime | None
    last_added: datetime | None

    @classmethod
    def of(cls, archive: Archive) -> "ArchiveShape":
        return cls(
            id=archive.uuid,
            name=str(archive),
            queue_code=archive.queue_code,
            rule=Rule(archive.rule),
            count=archive.count,
            size=archive.size,
            encrypted=archive.sealed,
            created=archive.created_at,
            first_added=archive.first_added_at,
            last_added=archive.last_added_at,
        )


class PassShape(Shape):
    """A rule's last pass over a queue. `skipped` counts the items that were due, by what kept them."""

    rule: Rule
    ended: datetime | None
    skipped: dict[str, int]
    error: str | None


def list_archives(actor: Actor, queue: Queue | None, paging: Paging) -> Page[Archive]:
    """With no queue, those of every queue. A deleted queue's are for superusers."""
    if queue is None:
        return page_of(_visible(actor), paging)
    scope.require_role(actor, queue, Role.VIEWER)
    return page_of(queue.archives.filter(draft=False), paging)


def find_archive(actor: Actor, archive_id: str | UUID) -> Archive:
    for archive in _visible(actor).select_related("queue").filter(uuid=scope.as_uuid(str(archive_id))):  # type: ignore[misc]
        return archive
    raise NotFound("There is no such archive.")


def contents(archive: Archive) -> Iterator[bytes]:
    """The gzip file. A missing file or key is an error here, before a reply has begun."""
    chunks = archive.chunks()
    try:
        return chain([next(chunks)], chunks)
    except FileNotFoundError:
        raise NotFound(f"The file {archive.path} is missing from the server's storage.") from None


def all_contents(actor: Actor, queue: Queue) -> Iterator[bytes]:
    """Every archive of the queue, oldest first. Gzip files end to end are one gzip file."""
    scope.require_role(actor, queue, Role.VIEWER)
    archives = list(queue.archives.filter(draft=False).order_by("id"))
    if not archives:
        raise NotFound(f"The queue “{queue}” has no archives.")
    return chain(contents(archives[0]), chain.from_iterable(map(contents, archives[1:])))


def last_passes(actor: Actor, queue: Queue) -> list[PassShape]:
    scope.require_role(actor, queue, Role.VIEWER)
    return [
        PassShape(
            rule=Rule(sweep.rule), ended=sweep.ended_at, skipped=sweep.skipped, error=sweep.error or None
        )
        for sweep in queue.sweeps.order_by("id")
        if sweep.ended_at or sweep.error
    ]


def archived_items(group: ItemGroup, live: Iterable[Item] = ()) -> Iterator[Item]:
    """The group's archived items as unsaved `Item`s, merged with `live`. Both are in id order.

    Each comes once, even if it is archived meanwhile. The caller has checked the role.
    """
    live, last_part_id, last_id = iter(live), 0, 0
    # The next id of each source. A file has no item here, and is not open, until its turn comes.
    heads: list[tuple[int, int, Item | None, Iterator[Item]]] = []
    while True:
        page = list(islice(live, MERGED_AT_ONCE))
        # Asked after the page is read: what the page lacks is in an archive by now.
        for part in group.archived_parts.filter(id__gt=last_part_id).select_related("archive").order_by("id"):
            last_part_id = part.pk
            heapq.heappush(heads, (part.first_item_id, part.pk, None, _items_in(part.archive, group)))
        if page:
            heapq.heappush(heads, (page[0].pk, 0, None, iter(page)))
        while heads and (not page or heads[0][0] <= page[-1].pk):
            _, source, item, rest = heapq.heappop(heads)
            if item and item.pk > last_id:
                last_id = item.pk
                yield item
            if following := next(rest, None):
                heapq.heappush(heads, (following.pk, source, following, rest))
        if not page:
            return


def records(archive: Archive) -> Iterator[dict[str, Any]]:
    with gzip.open(stored_files.as_file(contents(archive))) as lines:
        yield from map(from_json, lines)


def _items_in(archive: Archive, group: ItemGroup) -> Iterator[Item]:
    batch_id = str(group.uuid)
    for record in records(archive):
        if record["type"] == "item" and record["batchId"] == batch_id:
            yield _as_item(record, group)


def _as_item(record: dict[str, Any], group: ItemGroup) -> Item:
    parts = parse_key(record["key"])
    assert parts is not None
    payloads = {name: record[name] for name in ("content", "result", "error") if record[name] is not None}
    return Item(
        id=parts.item_id,
        nonce=parts.nonce,
        queue_id=group.queue_id,
        group=group,
        line=record["line"],
        state=record["state"],
        reference=record["reference"],
        priority=Priority[record["priority"].upper()],
        attempt=record["attempt"],
        failure_kind=record["failureKind"],
        review_status=record["reviewStatus"],
        **{field: record[name] and datetime.fromisoformat(record[name]) for field, name in TIMES.items()},
        **{f"stored_{name}": codec.encode(value, encrypted=False) for name, value in payloads.items()},
    )


def _visible(actor: Actor) -> QuerySet[Archive]:
    archives = Archive.objects.filter(draft=False)
    return archives if actor.is_superuser else archives.filter(queue__in=scope.queues(actor, Role.VIEWER))
