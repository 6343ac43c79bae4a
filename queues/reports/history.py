"""An item's attempts, each with what it reported and what people then did."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter
from typing import Any

from pydantic import Field

from queues import limits
from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.paging import Paging
from queues.models import Attempt, Item, JournalEntry, Role
from queues.models.item import AttemptFields
from queues.models.keys import format_key
from queues.portions import portions
from queues.reports.paging import Page, page_of
from queues.reports.shape import Listing, Shape

PEOPLE = ("worker", "performer", "reviewer")
ENTRIES_AT_ONCE = 50


class AttemptError(Shape):
    kind: str | None
    message: str
    traceback: str


class ProgressShape(Shape):
    at: datetime
    message: str


class ActionShape(Shape):
    at: datetime
    actor: str
    action: str
    details: dict[str, Any]


class AttemptShape(Shape):
    key: str
    unique_key: str
    attempt: int
    # The item's state for its current attempt, and `retried` for those before.
    state: str
    worker: str | None
    performer: str | None
    started_at: datetime | None
    ended_at: datetime | None
    duration_ms: float | None
    error: AttemptError | None
    reviewer: str | None
    review_status: str
    progress: list[ProgressShape]
    actions: list[ActionShape] = []
    actions_cut: bool = Field(False, description=f"Only the latest {limits.HISTORY_ACTIONS} are listed.")


def attempts(actor: Actor, key: str, paging: Paging) -> Listing[AttemptShape]:
    """Newest first. The cursor is an attempt's number."""
    found = scope.find_item(actor, key, Role.VIEWER, payloads=False)
    item = Item.objects.select_related(*PEOPLE).defer("stored_content", "stored_result").get(pk=found.pk)
    newest = min(item.attempt, int(paging.cursor) - 1) if paging.cursor else item.attempt
    oldest = max(1, newest - paging.limit + 1)
    past = item.attempts.filter(attempt__range=(oldest, min(newest, item.attempt - 1)))
    rows: list[AttemptFields] = [item] if newest == item.attempt else []
    rows += past.select_related(*PEOPLE).order_by("-attempt")
    notes = defaultdict(list)
    for note in item.progress_notes.filter(attempt__range=(oldest, newest)).order_by("id"):
        notes[note.attempt].append(ProgressShape(at=note.at, message=note.message))
    shapes = [_shape(item, row, notes[row.attempt]) for row in rows]
    return Listing(items=shapes, next=str(oldest) if oldest > 1 else None)


def history(actor: Actor, key: str, paging: Paging) -> Listing[AttemptShape]:
    """The attempts, each with the journal entries that followed it. A page ends early when it has many."""
    listing = attempts(actor, key, paging)
    item = scope.find_item(actor, key, Role.VIEWER, payloads=False)
    places = {shape.attempt: place for place, shape in enumerate(listing.items)}
    listed = (entry for entry in _numbered_actions(item) if entry[0] in places)
    for count, (attempt, action) in enumerate(listed):
        place = places[attempt]
        if count == limits.HISTORY_ACTIONS:
            listing.items[0].actions_cut = place == 0
            del listing.items[max(place, 1) :]
            oldest = listing.items[-1].attempt
            listing.next = str(oldest) if oldest > 1 else None
            break
        listing.items[place].actions.insert(0, action)
    return listing


def actions(actor: Actor, key: str, paging: Paging) -> Page[JournalEntry]:
    item = scope.find_item(actor, key, Role.VIEWER, payloads=False)
    return page_of(JournalEntry.objects.filter(item_id=item.pk), paging)


def _numbered_actions(item: Item) -> Iterator[tuple[int, ActionShape]]:
    """Newest first, each with the attempt that it names, or else the last that had started."""
    runs = [
        *item.attempts.order_by("attempt").values_list("started_at", "attempt"),
        (item.started_at, item.attempt),
    ]
    starts = [(at, number) for at, number in runs if at]
    entries = JournalEntry.objects.filter(item_id=item.pk)
    for ids in portions(entries.order_by("-id").values_list("id", flat=True), ENTRIES_AT_ONCE):
        for entry in entries.filter(id__among=ids).order_by("-id"):
            details, begun = entry.details, bisect_right(starts, entry.at, key=itemgetter(0))
            attempt = details.pop("attempt", None) or (starts[begun - 1][1] if begun else 1)
            yield attempt, ActionShape(at=entry.at, actor=entry.actor, action=entry.action, details=details)


def _shape(item: Item, row: AttemptFields, progress: list[ProgressShape]) -> AttemptShape:
    state, kind = ("retried", row.ending) if isinstance(row, Attempt) else (item.state, item.failure_kind)
    people: dict[str, Any] = {name: (one := getattr(row, name)) and str(one) for name in PEOPLE}
    return AttemptShape(
        key=item.key,
        unique_key=format_key(item.pk, item.nonce, row.attempt),
        attempt=row.attempt,
        state=state,
        started_at=row.started_at,
        ended_at=row.ended_at,
        duration_ms=row.duration_ms,
        error=AttemptError(kind=kind, **error) if (error := row.error) else None,
        review_status=row.review_status,
        progress=progress,
        **people,
    )
