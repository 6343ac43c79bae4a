"""Who did what, as far as the actor may see."""

import time
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import KeyMissing
from queues.inputs.journal import JournalQuery
from queues.models import JournalEntry, Queue, Role
from queues.reports.items import keys_of
from queues.reports.paging import Page
from queues.reports.shape import Listing, Shape

# No index serves every mix of filters and rights. So a page searches back through spans of ids, and hands
# over a cursor when its time is up.
SPAN = 20_000
SEARCH_SECONDS = 0.5


class EntryShape(Shape):
    id: int
    at: datetime
    actor: str
    action: str
    subject: str
    queue: str | None
    folder: str | None
    item_key: str | None
    details: dict[str, Any]


def list_entries(actor: Actor, query: JournalQuery) -> Listing[EntryShape]:
    queues = dict(scope.queues(actor, Role.VIEWER).values_list("pk", "code"))
    folders = dict(scope.folders(actor, Role.VIEWER).values_list("pk", "path"))
    rows = _matching(actor, query)
    if not actor.is_superuser:
        own = Q(user=actor.user, queue=None, folder=None)
        rows = rows.filter(Q(queue_id__among=list(queues)) | Q(folder_id__in=folders) | own)
    page = _search(rows, query)
    keys = keys_of((entry.item_id for entry in page.rows), queues)
    return page.shaped(
        lambda entry: EntryShape(
            id=entry.pk,
            at=entry.at,
            actor=entry.actor,
            action=entry.action,
            subject=entry.subject,
            queue=queues.get(entry.queue_id),  # type: ignore[arg-type]
            folder=folders.get(entry.folder_id),  # type: ignore[arg-type]
            item_key=keys.get(entry.item_id),
            details=_details(entry),
        )
    )


def _matching(actor: Actor, query: JournalQuery) -> QuerySet[JournalEntry]:
    rows = JournalEntry.objects.all()
    if query.queue:
        rows = rows.filter(queue=scope.find_queue(actor, query.queue, Role.VIEWER))
    if query.folder:
        below = scope.find_folder(actor, query.folder, Role.VIEWER).with_subfolders()
        rows = rows.filter(Q(folder__in=below) | Q(queue__in=Queue.objects.filter(folder__in=below)))
    if query.action:
        rows = rows.filter(Q(action=query.action) | Q(action__startswith=f"{query.action}."))
    simple = {
        "actor__iexact": query.actor,
        "subject__icontains": query.search,
        "at__gte": query.since,
        "at__lt": query.until,
    }
    return rows.filter(**{lookup: value for lookup, value in simple.items() if value})


def _search(rows: QuerySet[JournalEntry], query: JournalQuery) -> Page[JournalEntry]:
    deadline = time.monotonic() + SEARCH_SECONDS
    newest = JournalEntry.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    end = min(int(query.cursor or newest + 1), newest + 1)
    found: list[JournalEntry] = []
    while True:
        found += rows.filter(pk__lt=end, pk__gte=end - SPAN).order_by("-pk")[: query.limit + 1 - len(found)]
        end -= SPAN
        if len(found) > query.limit:
            return Page(found[:-1], str(found[-2].pk))
        if end <= 1 or time.monotonic() > deadline:
            return Page(found, str(end) if end > 1 else None)


def _details(entry: JournalEntry) -> dict[str, Any]:
    try:
        return entry.details
    except KeyMissing as error:
        return {"unreadable": error.message}
