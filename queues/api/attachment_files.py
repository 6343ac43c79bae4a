"""Attachments over HTTP, for REST and the console alike."""

import re
from itertools import chain

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from queues import limits
from queues.errors import Invalid, NotFound
from queues.models.discussion import Attachment
from queues.operations.discussion import require_attachable

ONE_RANGE = re.compile(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))")
MULTIPART_FRAME_BYTES = 64 * limits.KIB
INERT = {
    "Content-Security-Policy": "default-src 'none'; img-src 'self'; media-src 'self'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "private, no-store",
}


def refuse_oversized(request: HttpRequest) -> None:
    """From the stated length, before any of the body is read."""
    length = request.headers.get("Content-Length", "")
    require_attachable(int(length) - MULTIPART_FRAME_BYTES if length.isdecimal() else 0)


def uploaded(request: HttpRequest) -> UploadedFile:
    refuse_oversized(request)
    match request.FILES.getlist("file"):
        case [file]:
            return file
    raise Invalid("Send one file, as the multipart field `file`.")


def download(request: HttpRequest, attachment: Attachment) -> HttpResponseBase:
    start, stop = 0, attachment.size
    is_shown = attachment.kind != "application" and "download" not in request.GET
    headers = INERT | {
        "Accept-Ranges": "bytes",
        "Content-Type": attachment.media_type + ("; charset=utf-8" if attachment.kind == "text" else ""),
        "Content-Disposition": content_disposition_header(not is_shown, attachment.name) or "",
    }
    if wanted := ONE_RANGE.fullmatch(request.headers.get("Range", "")):
        first, last, tail = wanted.groups()
        start = max(stop - int(tail), 0) if tail else int(first)
        stop = min(stop, int(last) + 1) if last else stop
        if start >= stop:
            return HttpResponse(status=416, headers={"Content-Range": f"bytes */{attachment.size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{attachment.size}"
    chunks = attachment.chunks(start, stop)
    # A missing key or file must refuse the request, not break off a reply that has begun.
    try:
        chunks = chain([next(chunks, b"")], chunks)
    except FileNotFoundError:
        raise NotFound("This attachment's file is missing from the server's data folder.") from None
    headers["Content-Length"] = str(stop - start)
    return StreamingHttpResponse(chunks, status=206 if wanted else 200, headers=headers)
