from datetime import datetime
from typing import Any

from ninja import Body, Query, Router, Status

from queues.access.requests import ApiRequest
from queues.api import attachment_files, discussion
from queues.inputs.paging import Paging
from queues.inputs.performers import ClaimInput, CompleteInput, FailInput, HeartbeatInput
from queues.operations import performers
from queues.operations.discussion import attach_to_attempt
from queues.reports import history
from queues.reports.claims import ClaimShape, claim_shapes
from queues.reports.discussion import AttachmentShape
from queues.reports.items import ItemShape, item_shape
from queues.reports.shape import Listing, Shape

router = Router(by_alias=True, tags=["Attempts"])
router.add_router("", discussion.router)


class ClaimsShape(Shape):
    items: list[ClaimShape]


class LeaseShape(Shape):
    lease_until: datetime | None


@router.post("/queues/{q}/claim", response=ClaimsShape)
def claim_items(request: ApiRequest, q: str, body: Body[ClaimInput]) -> ClaimsShape:
    return ClaimsShape(items=claim_shapes(request.actor, performers.claim(request.actor, q, body)))


@router.post("/attempts/{unique_key}/heartbeat", response=LeaseShape)
def renew_lease(request: ApiRequest, unique_key: str, body: Body[HeartbeatInput]) -> LeaseShape:
    return LeaseShape(lease_until=performers.heartbeat(request.actor, unique_key, body).lease_until)


@router.post("/attempts/{unique_key}/complete", response=ItemShape)
def complete_attempt(request: ApiRequest, unique_key: str, body: Body[CompleteInput]) -> ItemShape:
    return item_shape(request.actor, performers.complete(request.actor, unique_key, body))


@router.post("/attempts/{unique_key}/fail", response=ItemShape)
def fail_attempt(request: ApiRequest, unique_key: str, body: Body[FailInput]) -> ItemShape:
    return item_shape(request.actor, performers.fail(request.actor, unique_key, body))


@router.post(
    "/attempts/{unique_key}/attachments", response={201: AttachmentShape}, openapi_extra=discussion.UPLOAD
)
def attach_to_own_attempt(request: ApiRequest, unique_key: str) -> Any:
    file = attachment_files.uploaded(request)
    return Status(
        201, AttachmentShape.of(attach_to_attempt(request.actor, unique_key, file, request.creation_id))
    )


@router.get("/items/{key}/history", response=Listing[history.AttemptShape])
def get_item_history(request: ApiRequest, key: str, paging: Query[Paging]) -> Listing[history.AttemptShape]:
    return history.history(request.actor, key, paging)
