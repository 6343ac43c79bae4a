from ninja import Query, Router, Status

from queues.access.requests import ApiRequest
from queues.inputs.queues import CatalogueFilter, Deletion, Destination, QueueChanges, QueueInput, Sharing
from queues.inputs.schedule import ScheduleInput
from queues.operations import moves, queue_deletion, sharing
from queues.operations import queues as operations
from queues.operations.schedule import set_schedule
from queues.reports import queues as reports
from queues.reports.items import ItemShape, item_shape
from queues.reports.queues import QueueShape
from queues.reports.schedule import ScheduleShape, get_schedule
from queues.reports.shape import Listing, Shape

router = Router(by_alias=True, tags=["Queues"])


class SecretShape(Shape):
    secret: str


class MoveShape(Shape):
    arrived: bool


class DeletionPreviewShape(Shape):
    items: int
    running: int
    open_batches: int
    nested_queues: int
    dependents: list[str]
    dependent_count: int
    hidden_dependents: bool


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


@router.delete("/queues/{q}", response={204: None})
def delete_queue(request: ApiRequest, q: str, how: Query[Deletion]) -> Status[None]:
    queue_deletion.delete_queue(request.actor, q, how)
    return Status(204, None)


@router.get("/queues/{q}/deletion-preview", response=DeletionPreviewShape)
def preview_deletion(request: ApiRequest, q: str) -> DeletionPreviewShape:
    preview = queue_deletion.preview_deletion(request.actor, q)
    return DeletionPreviewShape(
        items=preview.items,
        running=preview.queue.n_active,
        open_batches=preview.open_batches,
        nested_queues=preview.nested,
        dependents=[item.key for item in preview.dependents.listed],
        dependent_count=preview.dependents.count,
        hidden_dependents=preview.dependents.some_hidden,
    )


@router.post("/queues/{q}/share", response=QueueShape)
def share_queue(request: ApiRequest, q: str, body: Sharing) -> QueueShape:
    return reports.shape_queue(request.actor, sharing.share_queue(request.actor, q, body))


@router.post("/queues/{q}/unshare", response=QueueShape)
def unshare_queue(request: ApiRequest, q: str, body: Sharing) -> QueueShape:
    return reports.shape_queue(request.actor, sharing.unshare_queue(request.actor, q, body))


@router.get("/queues/{q}/schedule", response=ScheduleShape)
def read_schedule(request: ApiRequest, q: str) -> ScheduleShape:
    return get_schedule(request.actor, q)


@router.put("/queues/{q}/schedule", response=ScheduleShape)
def replace_schedule(request: ApiRequest, q: str, body: ScheduleInput) -> ScheduleShape:
    set_schedule(request.actor, q, body)
    return get_schedule(request.actor, q)


@router.delete("/queues/{q}/schedule", response={204: None})
def clear_schedule(request: ApiRequest, q: str) -> Status[None]:
    set_schedule(request.actor, q, ScheduleInput())
    return Status(204, None)


@router.post("/items/{key}/move", response=ItemShape)
def move_item(request: ApiRequest, key: str, body: Destination) -> ItemShape:
    return item_shape(request.actor, moves.move_item(request.actor, key, body))


@router.post("/batches/{batch_id}/move", response=MoveShape)
def move_batch(request: ApiRequest, batch_id: str, body: Destination) -> MoveShape:
    return MoveShape(arrived=moves.move_group(request.actor, batch_id, body))
