from ninja import Query, Router, Status

from queues.access.requests import ApiRequest
from queues.inputs.queues import CatalogueFilter, QueueChanges, QueueInput
from queues.operations import queues as operations
from queues.reports import queues as reports
from queues.reports.queues import QueueShape
from queues.reports.shape import Listing, Shape

router = Router(by_alias=True, tags=["Queues"])


class SecretShape(Shape):
    secret: str


@router.get("/queues", response=Listing[QueueShape])
def list_queues(request: ApiRequest, wanted: Query[CatalogueFilter]) -> Listing[QueueShape]:
    return reports.list_queues(request.actor, wanted)


@router.post("/queues", response={201: QueueShape})
def create_queue(request: ApiRequest, body: QueueInput) -> Status[QueueShape]:
    return Status(201, reports.shape_queue(request.actor, operations.create_queue(request.actor, body)))


@router.get("/queues/{q}", response=QueueShape)
def get_queue(request: ApiRequest, q: str) -> QueueShape:
    return reports.get_queue(request.actor, q)


@router.patch("/queues/{q}", response=QueueShape)
def update_queue(request: ApiRequest, q: str, body: QueueChanges) -> QueueShape:
    return reports.shape_queue(request.actor, operations.update_queue(request.actor, q, body))


@router.get("/queues/{q}/webhook-secret", response=SecretShape)
def reveal_webhook_secret(request: ApiRequest, q: str) -> SecretShape:
    return SecretShape(secret=operations.reveal_webhook_secret(request.actor, q))


@router.post("/queues/{q}/webhook-secret/rotate", response=SecretShape)
def rotate_webhook_secret(request: ApiRequest, q: str) -> SecretShape:
    return SecretShape(secret=operations.rotate_webhook_secret(request.actor, q))
