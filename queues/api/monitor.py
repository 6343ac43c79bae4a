from uuid import UUID

from ninja import Query, Router

from queues.access.requests import ApiRequest
from queues.api.short_lists import paged
from queues.inputs.alerts import AlertFilter, AlertRuleInput
from queues.inputs.overview import OverviewFilter, PauseSelection, QueuePaging, QueueSelection
from queues.inputs.paging import Paging
from queues.models import Queue
from queues.operations.alerts import set_alert_rule
from queues.operations.overview import pause_queues, resume_queues
from queues.operations.webhooks import redeliver_webhook
from queues.reports import alerts
from queues.reports.alerts import AlertRuleShape, AlertShape
from queues.reports.overview import OverviewShape, overview
from queues.reports.shape import Listing, Shape
from queues.reports.undelivered import UndeliveredShape, undelivered
from queues.reports.workers import WorkersShape, workers

router = Router(by_alias=True, tags=["Monitoring"])


class QueueHolds(Shape):
    id: UUID
    code: str
    holds: list[str]


@router.get("/overview", response=OverviewShape)
def read_overview(request: ApiRequest, wanted: Query[OverviewFilter]) -> OverviewShape:
    return overview(request.actor, wanted)


@router.post("/overview/pause", response=Listing[QueueHolds])
def pause_several(request: ApiRequest, body: PauseSelection) -> Listing[QueueHolds]:
    return _holds(pause_queues(request.actor, body))


@router.post("/overview/resume", response=Listing[QueueHolds])
def resume_several(request: ApiRequest, body: QueueSelection) -> Listing[QueueHolds]:
    return _holds(resume_queues(request.actor, body))


@router.get("/workers", response=WorkersShape)
def read_workers(request: ApiRequest) -> WorkersShape:
    return workers(request.actor)


@router.get("/alerts", response=Listing[AlertShape])
def list_alerts(request: ApiRequest, wanted: Query[AlertFilter]) -> Listing[AlertShape]:
    return alerts.list_alerts(request.actor, wanted).shaped(AlertShape.of)


@router.get("/queues/{q}/alert-rules", response=Listing[AlertRuleShape])
def list_alert_rules(request: ApiRequest, q: str, paging: Query[Paging]) -> Listing[AlertRuleShape]:
    return paged(map(AlertRuleShape.of, alerts.list_rules(request.actor, q)), paging)


@router.put("/queues/{q}/alert-rules/{kind}", response=AlertRuleShape)
def put_alert_rule(request: ApiRequest, q: str, kind: str, body: AlertRuleInput) -> AlertRuleShape:
    return AlertRuleShape.of(set_alert_rule(request.actor, q, kind, body))


@router.get("/webhooks/undelivered", response=Listing[UndeliveredShape])
def list_undelivered(request: ApiRequest, wanted: Query[QueuePaging]) -> Listing[UndeliveredShape]:
    return undelivered(request.actor, wanted).shaped(UndeliveredShape.of)


@router.post("/webhooks/{webhook_id}/redeliver", response={204: None})
def redeliver(request: ApiRequest, webhook_id: str) -> None:
    redeliver_webhook(request.actor, webhook_id)


def _holds(queues: list[Queue]) -> Listing[QueueHolds]:
    return Listing(items=[QueueHolds(id=q.uuid, code=q.code, holds=q.holds) for q in queues], next=None)
