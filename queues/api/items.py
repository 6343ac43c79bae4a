from typing import Annotated, Any

from django.http import StreamingHttpResponse
from ninja import Body, Query, Router, Status

from queues.access import scope
from queues.access.requests import ApiRequest
from queues.api import bulk_actions, openapi
from queues.console.items.downloads import download
from queues.inputs.item_filter import ItemFilter, ItemQuery
from queues.inputs.items import ItemEdit, ItemInput, ItemsInput, RoutedItemInput
from queues.models import Role
from queues.operations import items as operations
from queues.reports.item_export import Format
from queues.reports.items import (
    DependentsShape,
    ItemListing,
    ItemShape,
    added_shape,
    item_listing,
    item_shape,
)
from queues.reports.shape import Shape

router = Router(by_alias=True, tags=["Items"])
router.add_router("", bulk_actions.router)

ADDED = {200: ItemShape, 201: ItemShape}


class RefusedShape(Shape):
    index: int
    code: str
    message: str


class AddedItemsShape(Shape):
    keys: list[str]
    failed: list[RefusedShape]


def _added(request: ApiRequest, added: operations.AddedItem) -> Any:
    return Status(201 if added.created else 200, added_shape(request.actor, *added))


@router.get("/queues/{q}/items", response=ItemListing)
def list_queue_items(request: ApiRequest, q: str, query: Query[ItemQuery]) -> ItemListing:
    queue = scope.find_queue(request.actor, q, Role.VIEWER)
    return item_listing(request.actor, query.model_copy(update={"queue": str(queue.uuid)}))


@router.post("/queues/{q}/items", response=ADDED)
def add_item(request: ApiRequest, q: str, body: Body[ItemInput]) -> Any:
    return _added(request, operations.add_item(request.actor, q, body))


@router.post("/queues/{q}/items/bulk", response={200: AddedItemsShape, 201: AddedItemsShape})
def add_items(request: ApiRequest, q: str, body: Body[ItemsInput]) -> Any:
    outcome = operations.add_items(request.actor, q, body)
    reply = AddedItemsShape(
        keys=[one.key for one in outcome.added.values()],
        failed=[RefusedShape(index=i, code=e.code, message=e.message) for i, e in outcome.refused.items()],
    )
    return Status(201 if any(one.created for one in outcome.added.values()) else 200, reply)


@router.get("/items", response=ItemListing)
def list_items(request: ApiRequest, query: Query[ItemQuery]) -> ItemListing:
    return item_listing(request.actor, query)


@router.post("/items", response=ADDED)
def add_routed_item(request: ApiRequest, body: Body[RoutedItemInput]) -> Any:
    return _added(request, operations.add_routed_item(request.actor, body))


@router.get("/items/export.{form}", openapi_extra=openapi.download(*openapi.TABLES))
def export_items(request: ApiRequest, form: Format, by: Query[ItemFilter]) -> StreamingHttpResponse:
    return download(request.actor, by, form)


@router.get("/items/{key}", response=ItemShape)
def get_item(request: ApiRequest, key: str) -> ItemShape:
    return item_shape(request.actor, scope.find_item(request.actor, key, Role.VIEWER))


@router.patch("/items/{key}", response=ItemShape)
def edit_item(request: ApiRequest, key: str, body: Body[ItemEdit]) -> ItemShape:
    return item_shape(request.actor, operations.edit_item(request.actor, key, body))


@router.delete("/items/{key}", response=ItemShape)
def delete_item(
    request: ApiRequest,
    key: str,
    with_dependents: Annotated[bool, Query(alias="withDependents")] = False,
) -> ItemShape:
    return item_shape(
        request.actor, operations.delete_item(request.actor, key, with_dependents=with_dependents)
    )


@router.get("/items/{key}/dependents", response=DependentsShape)
def list_dependents(request: ApiRequest, key: str) -> DependentsShape:
    """What a delete with `withDependents` would cancel too."""
    return DependentsShape.of(operations.preview_delete(request.actor, key)[1])
