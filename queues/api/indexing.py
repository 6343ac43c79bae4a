"""The five routes of a file indexer's queue. They use snake_case, and have their own form of error."""

from collections.abc import Iterator
from itertools import chain

from django.http import StreamingHttpResponse
from ninja import Router
from pydantic import BaseModel
from pydantic_core import to_json

from queues.access import scope
from queues.access.requests import ApiRequest
from queues.models import Queue
from queues.operations import control, indexing
from queues.reports.indexing import IndexingItem, IndexingStatus, pages_of_items, status_of

router = Router(tags=["Indexing queue"])


class IndexingReply(BaseModel):
    success: bool
    message: str


class IndexingItems(BaseModel):
    items: list[IndexingItem]


ERRORS = dict.fromkeys((401, 403, 404, 409, 413, 422, 503), IndexingReply)


@router.get("/queue/status", response={200: IndexingStatus, **ERRORS})
def indexing_status(request: ApiRequest, queue: str | None = None) -> IndexingStatus:
    return status_of(request.actor, _named(request, queue))


@router.post("/queue/pause", response={200: IndexingReply, **ERRORS})
def pause_indexing(request: ApiRequest, queue: str | None = None) -> IndexingReply:
    control.pause_queue(request.actor, _named(request, queue).uuid)
    return IndexingReply(success=True, message="Queue paused")


@router.post("/queue/resume", response={200: IndexingReply, **ERRORS})
def resume_indexing(request: ApiRequest, queue: str | None = None) -> IndexingReply:
    control.resume_queue(request.actor, _named(request, queue).uuid)
    return IndexingReply(success=True, message="Queue resumed")


@router.get("/queue/items", response={200: IndexingItems, **ERRORS})
def list_indexing_items(request: ApiRequest, queue: str | None = None) -> StreamingHttpResponse:
    pages = pages_of_items(request.actor, _named(request, queue))
    # The first page is read here, while a refusal can still be the reply.
    return StreamingHttpResponse(_as_json(chain([next(pages)], pages)), content_type="application/json")


@router.delete("/queue/items/{item_id}", response={200: IndexingReply, **ERRORS})
def remove_indexing_item(request: ApiRequest, item_id: str, queue: str | None = None) -> IndexingReply:
    indexing.remove_item(request.actor, _named(request, queue), item_id)
    return IndexingReply(success=True, message="Item removed")


def _named(request: ApiRequest, queue: str | None) -> Queue:
    if queue is None:
        return scope.find_default_queue(request.actor, *scope.ANY_ROLE)
    return scope.find_queue(request.actor, queue, *scope.ANY_ROLE)


def _as_json(pages: Iterator[list[IndexingItem]]) -> Iterator[bytes]:
    yield b'{"items":['
    for number, page in enumerate(filter(None, pages)):
        yield (b"," if number else b"") + to_json(page)[1:-1]
    yield b"]}"
