from ninja import Query, Router

from queues.access import scope
from queues.access.requests import ApiRequest
from queues.api import policies
from queues.inputs.control import DedupKeyInput, PauseInput, PromoteInput, ReleaseInput, TrimInput
from queues.inputs.paging import Paging
from queues.models import Role
from queues.operations import control
from queues.reports import activity, flows
from queues.reports.control import (
    CountShape,
    ItemWhyShape,
    QueueWhyShape,
    explain_queue,
    viewed_queue,
)
from queues.reports.counts import CardCounts, card_counts
from queues.reports.queues import QueueShape, shape_queue
from queues.reports.shape import Listing
from queues.reports.why import why_item

router = Router(by_alias=True, tags=["Queue Control"])
router.add_router("", policies.router)


@router.get("/queues/{q}/counts", response=CardCounts)
def get_counts(request: ApiRequest, q: str) -> CardCounts:
    return card_counts(viewed_queue(request.actor, q))


@router.get("/queues/{q}/why", response=QueueWhyShape)
def explain_a_queue(request: ApiRequest, q: str) -> QueueWhyShape:
    return explain_queue(request.actor, viewed_queue(request.actor, q))


@router.post("/queues/{q}/pause", response=QueueShape)
def pause_queue(request: ApiRequest, q: str, body: PauseInput = PauseInput()) -> QueueShape:  # noqa: B008
    return shape_queue(request.actor, control.pause_queue(request.actor, q, body))


@router.post("/queues/{q}/resume", response=QueueShape)
def resume_queue(request: ApiRequest, q: str) -> QueueShape:
    return shape_queue(request.actor, control.resume_queue(request.actor, q))


@router.post("/queues/{q}/promote-jobs", response=CountShape)
def promote_jobs(request: ApiRequest, q: str, body: PromoteInput = PromoteInput()) -> CountShape:  # noqa: B008
    return CountShape(count=control.promote_items(request.actor, q, body))


@router.get("/queues/{q}/metrics", response=Listing[activity.MinuteShape])
def list_minutes(request: ApiRequest, q: str, paging: Query[Paging]) -> Listing[activity.MinuteShape]:
    return activity.list_minutes(viewed_queue(request.actor, q), paging)


@router.get("/queues/{q}/events", response=Listing[activity.EventShape])
def list_events(request: ApiRequest, q: str, paging: Query[Paging]) -> Listing[activity.EventShape]:
    return activity.list_events(viewed_queue(request.actor, q), paging)


@router.post("/queues/{q}/events/trim", response=CountShape)
def trim_events(request: ApiRequest, q: str, body: TrimInput) -> CountShape:
    return CountShape(count=control.trim_events(request.actor, q, body))


# A POST, because a key can be longer than a request line.
@router.post("/queues/{q}/dedup-keys/resolve", response=activity.DedupKeyShape)
def resolve_dedup_key(request: ApiRequest, q: str, body: DedupKeyInput) -> activity.DedupKeyShape:
    return activity.resolve_dedup_key(viewed_queue(request.actor, q), body)


@router.post("/queues/{q}/dedup-keys/release", response=CountShape)
def release_dedup_key(request: ApiRequest, q: str, body: ReleaseInput) -> CountShape:
    return CountShape(count=control.release_dedup_key(request.actor, q, body))


@router.get("/items/{key}/why", response=ItemWhyShape)
def explain_an_item(request: ApiRequest, key: str) -> ItemWhyShape:
    item = scope.find_item(request.actor, key, Role.VIEWER, payloads=False)
    return ItemWhyShape(why=why_item(request.actor, item))


@router.get("/items/{key}/flow", response=flows.FlowShape)
def get_flow(request: ApiRequest, key: str) -> flows.FlowShape:
    return flows.flow_of(request.actor, scope.find_item(request.actor, key, Role.VIEWER, payloads=False))


@router.get("/items/{key}/children", response=Listing[flows.ChildShape])
def list_children(request: ApiRequest, key: str, paging: Query[Paging]) -> Listing[flows.ChildShape]:
    return flows.list_children(request.actor, key, paging)
