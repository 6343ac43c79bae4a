from datetime import datetime
from uuid import UUID

from batches.reports.batches import get_batch
from queues.access.actor import Actor
from queues.inputs.paging import Paging
from queues.models import Delivery
from queues.reports.paging import Page, page_of
from queues.reports.shape import Shape


class TryShape(Shape):
    at: datetime
    duration_ms: int
    status_code: int | None
    summary: str


class DeliveryShape(Shape):
    id: str
    type: str
    receiver: str
    status: str
    created: datetime
    next_try: datetime | None
    tries: list[TryShape]

    @classmethod
    def of(cls, delivery: Delivery) -> "DeliveryShape":
        return cls(
            id=delivery.webhook_id,
            type=delivery.type,
            receiver=delivery.receiver,
            status=delivery.status,
            created=delivery.created_at,
            next_try=delivery.next_try_at,
            tries=[TryShape.model_validate(tried, from_attributes=True) for tried in delivery.tries.all()],
        )


def list_deliveries(actor: Actor, batch_id: str | UUID, paging: Paging) -> Page[Delivery]:
    return page_of(get_batch(actor, batch_id).group.deliveries.prefetch_related("tries"), paging)
