from ninja import Query, Router, Status

from queues.access.requests import ApiRequest
from queues.inputs.queues import CatalogueFilter
from queues.inputs.triggers import Sample, TriggerChanges, TriggerInput
from queues.operations import triggers as operations
from queues.operations.trigger_tests import ExchangeShape, send_test
from queues.reports import triggers as reports
from queues.reports.shape import Listing
from queues.reports.triggers import TriggerShape

router = Router(by_alias=True, tags=["Triggers"])


@router.get("/triggers", response=Listing[TriggerShape])
def list_triggers(request: ApiRequest, wanted: Query[CatalogueFilter]) -> Listing[TriggerShape]:
    return reports.list_triggers(request.actor, wanted)


@router.post("/triggers", response={201: TriggerShape})
def create_trigger(request: ApiRequest, body: TriggerInput) -> Status[TriggerShape]:
    return Status(201, reports.shape_trigger(operations.create_trigger(request.actor, body)))


@router.get("/triggers/{trigger}", response=TriggerShape)
def get_trigger(request: ApiRequest, trigger: str) -> TriggerShape:
    return reports.get_trigger(request.actor, trigger)


@router.patch("/triggers/{trigger}", response=TriggerShape)
def update_trigger(request: ApiRequest, trigger: str, body: TriggerChanges) -> TriggerShape:
    return reports.shape_trigger(operations.update_trigger(request.actor, trigger, body))


@router.delete("/triggers/{trigger}", response={204: None})
def delete_trigger(request: ApiRequest, trigger: str) -> Status[None]:
    operations.delete_trigger(request.actor, trigger)
    return Status(204, None)


@router.post("/triggers/{trigger}/test", response=ExchangeShape)
def test_trigger(request: ApiRequest, trigger: str, body: Sample) -> ExchangeShape:
    return send_test(request.actor, trigger, body)
