from typing import Any

from ninja import Body, Query, Router, Status

from queues.access.requests import ApiRequest
from queues.errors import Invalid
from queues.inputs.bulk_actions import BulkActionInput, Confirmation
from queues.inputs.paging import Paging
from queues.operations.bulk import actions
from queues.reports.bulk_actions import BulkActionShape
from queues.reports.items import DependentsShape
from queues.reports.paging import page_of
from queues.reports.shape import Listing

router = Router(by_alias=True, tags=["Bulk actions"])


@router.get("/bulk-actions", response=Listing[BulkActionShape])
def list_bulk_actions(request: ApiRequest, paging: Query[Paging]) -> Listing[BulkActionShape]:
    return page_of(actions.own_bulk_actions(request.actor), paging).shaped(BulkActionShape.of)


@router.post("/bulk-actions", response={201: BulkActionShape})
def start_bulk_action(request: ApiRequest, body: Body[BulkActionInput]) -> Any:
    return Status(
        201, BulkActionShape.of(actions.start_bulk_action(request.actor, body, request.creation_id))
    )


@router.get("/bulk-actions/{action_id}", response=BulkActionShape)
def get_bulk_action(request: ApiRequest, action_id: str) -> BulkActionShape:
    return BulkActionShape.of(actions.find_bulk_action(request.actor, action_id))


@router.post("/bulk-actions/{action_id}/confirm", response=BulkActionShape)
def confirm_bulk_action(request: ApiRequest, action_id: str, body: Body[Confirmation]) -> BulkActionShape:
    return BulkActionShape.of(actions.confirm_bulk_action(request.actor, action_id, body))


@router.post("/bulk-actions/{action_id}/stop", response=BulkActionShape)
def stop_bulk_action(request: ApiRequest, action_id: str) -> BulkActionShape:
    return BulkActionShape.of(actions.stop_bulk_action(request.actor, action_id))


@router.get("/bulk-actions/{action_id}/dependents", response=DependentsShape)
def list_bulk_dependents(request: ApiRequest, action_id: str) -> DependentsShape:
    """What deleting the selection with `withDependents` would cancel too."""
    found = actions.preview_dependents(request.actor, actions.find_bulk_action(request.actor, action_id))
    if found is None:
        raise Invalid(f"Dependents are listed for selections of up to {actions.PREVIEWED:,} items.")
    return DependentsShape.of(found)
