from typing import Any

from django.http import HttpResponseBase
from ninja import Body, Query, Router, Status

from queues.access.requests import ApiRequest
from queues.api import attachment_files, openapi
from queues.inputs.discussion import CommentInput
from queues.inputs.paging import Paging
from queues.operations import discussion as operations
from queues.reports import discussion as reports
from queues.reports.discussion import AttachmentShape, CommentShape
from queues.reports.shape import Listing

router = Router(by_alias=True, tags=["Comments and attachments"])

# Described here and not as a parameter, which would be read in full before its size could be refused.
BYTES = {"type": "string", "format": "binary"}
FORM = {"type": "object", "properties": {"file": BYTES}, "required": ["file"]}
UPLOAD = {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": FORM}}}}


@router.get("/items/{key}/comments", response=Listing[CommentShape])
def list_comments(request: ApiRequest, key: str, paging: Query[Paging]) -> Listing[CommentShape]:
    return reports.comments(request.actor, key, paging).shaped(CommentShape.of)


@router.post("/items/{key}/comments", response={201: CommentShape})
def add_comment(request: ApiRequest, key: str, body: Body[CommentInput]) -> Any:
    return Status(201, CommentShape.of(operations.add_comment(request.actor, key, body)))


@router.get("/items/{key}/attachments", response=Listing[AttachmentShape])
def list_attachments(request: ApiRequest, key: str, paging: Query[Paging]) -> Listing[AttachmentShape]:
    return reports.attachments(request.actor, key, paging).shaped(AttachmentShape.of)


@router.post("/items/{key}/attachments", response={201: AttachmentShape}, openapi_extra=UPLOAD)
def attach_to_item(request: ApiRequest, key: str) -> Any:
    file = attachment_files.uploaded(request)
    return Status(
        201, AttachmentShape.of(operations.attach_to_item(request.actor, key, file, request.creation_id))
    )


@router.get("/items/{key}/attachments/{attachment_id}", openapi_extra=openapi.download("*/*"))
def download_attachment(request: ApiRequest, key: str, attachment_id: str) -> HttpResponseBase:
    return attachment_files.download(request, reports.find_attachment(request.actor, key, attachment_id))


@router.delete("/items/{key}/attachments/{attachment_id}", response={204: None})
def remove_attachment(request: ApiRequest, key: str, attachment_id: str) -> Any:
    operations.remove_attachment(request.actor, reports.find_attachment(request.actor, key, attachment_id))
    return Status(204, None)
