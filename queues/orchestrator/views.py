"""The six routes of the `uipath` SDK's queue service. It parses every reply as JSON, so none is empty."""

from typing import Any

from django.http import HttpResponse
from pydantic_core import to_json

from queues.access.requests import ApiRequest
from queues.api.bodies import json_of
from queues.api.token_views import token_view
from queues.errors import NotFound
from queues.inputs.base import Model, parse
from queues.inputs.items import ItemsInput
from queues.inputs.performers import MINUTE_MS, ClaimInput, FailInput, HeartbeatInput
from queues.operations import items, performers
from queues.orchestrator import bodies, replies
from queues.orchestrator.adding import add_queue_items
from queues.orchestrator.addressing import item_query, queue_named, unique_key
from queues.reports.items import list_items

# Robots send no heartbeats.
CLAIM = ClaimInput(lease_ms=24 * 60 * MINUTE_MS)


@token_view("GET")
def list_queue_items(request: ApiRequest) -> HttpResponse:
    query = item_query(request)
    page = list_items(request.actor, query, seconds=None)
    reply: dict[str, Any] = {}
    is_whole = not (page.next or query.cursor or query.offset)
    if (count := len(page.rows) if is_whole else page.matches.count) is not None:
        reply["@odata.count"] = count
    if page.next:
        options = request.GET.copy()
        options.pop("$skip", None)
        options["$skiptoken"] = page.next
        reply["@odata.nextLink"] = request.build_absolute_uri(f"?{options.urlencode()}")
    return _json(reply | {"value": replies.queue_items(page.rows)})


@token_view("POST")
def add_queue_item(request: ApiRequest) -> HttpResponse:
    new = _body(request, bodies.AddItem).item_data
    added = items.add_item(request.actor, queue_named(request, new.name).uuid, new.as_input())
    return _json(replies.queue_item(added.item), 201)


@token_view("POST")
def bulk_add_queue_items(request: ApiRequest) -> HttpResponse:
    body = _body(request, bodies.AddItems)
    queue = queue_named(request, body.queue_name)
    many = parse(ItemsInput, {"items": body.queue_items, "commit_type": body.commit_type})
    keys, failed = add_queue_items(request.actor, queue.uuid, many)
    message = f"Added {len(keys):,} of {len(many.items):,} items."
    return _json({"Success": not failed, "Message": message, "FailedItems": failed})


@token_view("POST")
def start_transaction(request: ApiRequest) -> HttpResponse:
    body = _body(request, bodies.StartTransaction)
    queue = str(queue_named(request, body.transaction_data.name).uuid)
    if new := body.new_item():
        return _json(replies.queue_item(performers.add_and_claim(request.actor, queue, new, CLAIM)))
    claimed = performers.claim(request.actor, queue, CLAIM)
    return _json(replies.queue_item(claimed[0]) if claimed else None)


@token_view("POST")
def set_transaction_progress(request: ApiRequest, transaction: str) -> HttpResponse:
    told = HeartbeatInput(progress=_body(request, bodies.SetProgress).progress)
    item = performers.heartbeat(request.actor, unique_key(request.actor, transaction), told)
    return _json(replies.queue_item(item))


@token_view("POST")
def set_transaction_result(request: ApiRequest, transaction: str) -> HttpResponse:
    actor, result = request.actor, _body(request, bodies.SetResult).transaction_result
    key, ending = unique_key(actor, transaction), result.as_input()
    if result.progress:
        performers.heartbeat(actor, key, HeartbeatInput(progress=result.progress))
    if isinstance(ending, FailInput):
        return _json(replies.queue_item(performers.fail(actor, key, ending)))
    return _json(replies.queue_item(performers.complete(actor, key, ending)))


@token_view("GET", "POST", "PUT", "PATCH", "DELETE")
def unknown_route(request: ApiRequest) -> HttpResponse:
    raise NotFound("Of Orchestrator's routes, Queue Control has only those of the SDK's queue service.")


def _body(request: ApiRequest, model: type[Model]) -> Model:
    return parse(model, json_of(request))


def _json(reply: Any, status: int = 200) -> HttpResponse:
    return HttpResponse(to_json(reply), "application/json", status)
