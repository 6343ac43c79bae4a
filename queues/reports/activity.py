"""What a queue has been doing: its one-minute buckets, its events and its deduplication keys."""

from datetime import datetime

from django.db.models import Q

from queues.engine import dedup
from queues.inputs.control import DedupKeyInput
from queues.inputs.paging import Paging
from queues.models import Bucket, Event, Queue, Span
from queues.models.fields import EPOCH, NEVER
from queues.models.item import PAYLOADS
from queues.reports.backlog import MINUTE
from queues.reports.items import keys_of
from queues.reports.paging import page_of
from queues.reports.shape import Listing, Shape


class MinuteShape(Shape):
    start: datetime
    completed: int
    failed: int


class EventShape(Shape):
    number: int
    at: datetime
    kind: str
    # How many items it happened to, and the first of them while that is still in the queue.
    count: int
    item_key: str | None


class HolderShape(Shape):
    key: str
    reference: str | None
    state: str


class DedupKeyShape(Shape):
    """`items` is empty for a free key. A second one is the follow-up of a running item."""

    key: str
    items: list[HolderShape]


def minute_number(moment: datetime) -> int:
    return (moment - EPOCH) // MINUTE


def list_minutes(queue: Queue, paging: Paging) -> Listing[MinuteShape]:
    """Newest first, without the minutes in which nothing ended. The cursor is a `minute_number`."""
    buckets = Bucket.objects.filter(Q(completed__gt=0) | Q(failed__gt=0), queue=queue, span=Span.MINUTE)
    if paging.cursor:
        buckets = buckets.filter(start__lt=EPOCH + MINUTE * min(int(paging.cursor), minute_number(NEVER)))
    found = list(buckets.order_by("-start").values("start", "completed", "failed")[: paging.limit + 1])
    rows = [MinuteShape(**row) for row in found[: paging.limit]]
    return Listing(items=rows, next=str(minute_number(rows[-1].start)) if found[paging.limit :] else None)


def event_count(queue: Queue) -> int:
    return queue.event_last - queue.event_floor


def list_events(queue: Queue, paging: Paging) -> Listing[EventShape]:
    events = Event.objects.filter(queue=queue, number__gt=queue.event_floor)
    page = page_of(events, paging, by="number")
    keys = keys_of((event.first_item_id for event in page.rows), {queue.pk})
    return page.shaped(
        lambda e: EventShape(
            number=e.number, at=e.at, kind=e.kind, count=e.count, item_key=keys.get(e.first_item_id)
        )
    )


def resolve_dedup_key(queue: Queue, wanted: DedupKeyInput) -> DedupKeyShape:
    holders = dedup.holders(queue, {wanted.key}).defer(*PAYLOADS).order_by("id")
    items = [HolderShape(key=item.key, reference=item.reference, state=item.state) for item in holders]
    return DedupKeyShape(key=wanted.key, items=items)
