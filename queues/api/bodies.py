"""Reading a request's body, within the limits."""

import json
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from ninja.parser import Parser

from queues import limits
from queues.api.attachment_files import MULTIPART_FRAME_BYTES
from queues.errors import Invalid, TooLarge
from queues.operations.discussion import require_attachable
from queues.scratch import scratch_file


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return json_of(request)


def json_of(request: HttpRequest) -> Any:
    if len(request.body) > limits.INLINE_BYTES:
        raise too_large()
    try:
        return json.loads(request.body)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The body is not valid JSON: {error}") from None


def too_large() -> TooLarge:
    return TooLarge(f"The body is larger than the limit of {limits.INLINE_BYTES // 10**6} MB.")


def is_multipart(request: HttpRequest) -> bool:
    return request.content_type == "multipart/form-data"


def prepare(request: Any) -> None:
    """Take in a chunked body, which Django would read as empty, and let an empty one mean `{}`."""
    if "Transfer-Encoding" in request.headers and not request.META.get("CONTENT_LENGTH"):
        _spool(request)
    if is_multipart(request):
        length = request.META.get("CONTENT_LENGTH", "")
        _require_uploadable(request, int(length) if length.isdecimal() else 0)
    if request.META.get("CONTENT_LENGTH", "") in ("", "0") and not is_multipart(request):
        request._body = b"{}"


def _require_uploadable(request: HttpRequest, length: int) -> None:
    """By the length alone: reading one field of a form reads all its files."""
    if request.path.endswith("/attachments"):
        require_attachable(length - MULTIPART_FRAME_BYTES)
    if length > limits.FILE_BYTES + limits.MIB:
        raise TooLarge(f"The file is larger than the limit of {limits.FILE_BYTES // 2**30} GiB.")


def _spool(request: Any) -> None:
    # The request owns the file from here on.
    request._stream = spool = scratch_file()
    while chunk := request.META["wsgi.input"].read(limits.MIB):
        spool.write(chunk)
        if is_multipart(request):
            _require_uploadable(request, spool.tell())
        elif spool.tell() > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise too_large()
    request.META["CONTENT_LENGTH"] = str(spool.tell())
    spool.seek(0)
