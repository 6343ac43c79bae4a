"""An item's attempts, each with what it reported and what people then did."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.paging import Paging
from queues.models import Attempt, Item, JournalEntry, Role
from queues.models.item import AttemptFields
from queues.models.keys import format_key
from queues.reports.paging import Page, page_of
from queues.reports.shape import Listing, Shape

PEOPLE = ("worker", "performer", "reviewer")
ACTIONS_IN_PAGE = 200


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
    """The attempts, with the item's latest journal entries under the attempt that each followed."""
    listing = attempts(actor, key, paging)
    item = scope.find_item(actor, key, Role.VIEWER, payloads=False)
    shown = {shape.attempt: shape for shape in listing.items}
    for entry in reversed(actions(actor, key, Paging(limit=ACTIONS_IN_PAGE)).rows):
        details = entry.details
        if shape := shown.get(details.pop("attempt", None) or _attempt_at(item, entry.at)):
            shape.actions.append(
                ActionShape(at=entry.at, actor=entry.actor, action=entry.action, details=details)
            )
    return listing


def actions(actor: Actor, key: str, paging: Paging) -> Page[JournalEntry]:
    item = scope.find_item(actor, key, Role.VIEWER, payloads=False)
    return page_of(JournalEntry.objects.filter(item_id=item.pk), paging)


def _attempt_at(item: Item, moment: datetime) -> int:
    if item.attempt == 1 or (item.started_at and item.started_at <= moment):
        return item.attempt
    begun = item.attempts.filter(started_at__lte=moment).order_by("-attempt")
    return begun.values_list("attempt", flat=True).first() or 1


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
