"""Files into and out of HTTP, for the console and REST alike."""

from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from batches.importing.sources import Source
from batches.reports.results import Download


def uploaded(request: HttpRequest) -> Source | None:
    file: Any = request.FILES.get("file")
    return Source(file.name, file.file) if file is not None else None


def attachment(download: Download) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, download.name)}
    return StreamingHttpResponse(download.chunks, content_type=download.content_type, headers=headers)
