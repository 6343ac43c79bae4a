"""Webhooks whose last try failed, of batches and alerts alike."""

from collections import Counter
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Count, OuterRef, QuerySet, Subquery

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock
from queues.inputs.overview import QueuePaging
from queues.models import Delivery, DeliveryTry, Queue, Role
from queues.outbound import outbox
from queues.reports.paging import Page, page_of
from queues.reports.shape import Shape

# One that has been given up stops being news after this long.
FORGET_AFTER = timedelta(days=7)


class UndeliveredShape(Shape):
    id: str
    type: str
    queue: str
    batch_id: UUID | None
    receiver: str
    failures: int
    last_error: str | None
    created: datetime
    next_try: datetime | None

    @classmethod
    def of(cls, delivery: Delivery) -> "UndeliveredShape":
        return cls(
            id=delivery.webhook_id,
            type=delivery.type,
            queue=delivery.queue.code,
            batch_id=delivery.group.uuid if delivery.group else None,
            receiver=delivery.receiver,
            failures=delivery.failures,
            last_error=vars(delivery)["last_error"],
            created=delivery.created_at,
            next_try=delivery.next_try_at,
        )


def undelivered(actor: Actor, wanted: QueuePaging) -> Page[Delivery]:
    rows = _failing(clock.now()).filter(queue__in=scope.queues(actor, Role.VIEWER))
    if wanted.queue:
        rows = rows.filter(queue=scope.find_queue(actor, wanted.queue, Role.VIEWER))
    last_try = DeliveryTry.objects.filter(delivery=OuterRef("pk")).order_by("-id").values("summary")[:1]
    rows = rows.select_related("queue", "group").defer("stored_body")
    return page_of(rows.annotate(last_error=Subquery(last_try)), wanted)


def undelivered_counts(queues: list[Queue], now: datetime) -> Counter[int]:
    rows = _failing(now).filter(queue_id__among=[queue.pk for queue in queues])
    return Counter(dict(rows.values_list("queue_id").annotate(Count("id"))))


def _failing(now: datetime) -> QuerySet[Delivery]:
    return outbox.failing().filter(retry_until__gt=now - FORGET_AFTER)
