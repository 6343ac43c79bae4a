from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Query, Router, Status

from queues.access import scope
from queues.access.requests import ApiRequest
from queues.api.short_lists import paged
from queues.inputs.paging import Paging
from queues.models import Role
from queues.operations import archives as operations
from queues.reports import archives as reports
from queues.reports.archives import ArchiveShape, PassShape
from queues.reports.shape import Listing

router = Router(by_alias=True, tags=["Archives"])

GZIP = {"responses": {200: {"description": "Gzipped JSON Lines", "content": {"application/gzip": {}}}}}


@router.get("/archives", response=Listing[ArchiveShape])
def list_archives(request: ApiRequest, paging: Query[Paging]) -> Listing[ArchiveShape]:
    return reports.list_archives(request.actor, None, paging).shaped(ArchiveShape.of)


@router.get("/archives/{archive_id}", response=ArchiveShape)
def get_archive(request: ApiRequest, archive_id: str) -> ArchiveShape:
    return ArchiveShape.of(reports.find_archive(request.actor, archive_id))


@router.delete("/archives/{archive_id}", response={204: None})
def delete_archive(request: ApiRequest, archive_id: str) -> Status[None]:
    operations.delete_archive(request.actor, archive_id)
    return Status(204, None)


@router.get("/archives/{archive_id}/items.jsonl.gz", openapi_extra=GZIP)
def download_archive(request: ApiRequest, archive_id: str) -> StreamingHttpResponse:
    archive = reports.find_archive(request.actor, archive_id)
    reply = _download(str(archive), reports.contents(archive))
    reply["Content-Length"] = archive.size
    return reply


@router.get("/queues/{q}/archives", response=Listing[ArchiveShape])
def list_queue_archives(request: ApiRequest, q: str, paging: Query[Paging]) -> Listing[ArchiveShape]:
    queue = scope.find_queue(request.actor, q, Role.VIEWER)
    return reports.list_archives(request.actor, queue, paging).shaped(ArchiveShape.of)


@router.get("/queues/{q}/archives/items.jsonl.gz", openapi_extra=GZIP)
def download_queue_archives(request: ApiRequest, q: str) -> StreamingHttpResponse:
    queue = scope.find_queue(request.actor, q, Role.VIEWER)
    return _download(f"{queue.code}.jsonl.gz", reports.all_contents(request.actor, queue))


@router.get("/queues/{q}/retention-passes", response=Listing[PassShape])
def list_retention_passes(request: ApiRequest, q: str, paging: Query[Paging]) -> Listing[PassShape]:
    queue = scope.find_queue(request.actor, q, Role.VIEWER)
    return paged(reports.last_passes(request.actor, queue), paging)


def _download(name: str, chunks: Iterator[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Cache-Control": "no-store"}
    return StreamingHttpResponse(chunks, content_type="application/gzip", headers=headers)
