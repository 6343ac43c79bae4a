from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from queues.access.requests import ConsoleRequest
from queues.api import attachment_files
from queues.inputs.base import parse
from queues.inputs.discussion import CommentInput
from queues.operations import discussion
from queues.reports.discussion import find_attachment

TAIL_BYTES = 16_000


@require_POST
def comment(request: ConsoleRequest, key: UUID) -> HttpResponse:
    discussion.add_comment(
        request.actor, str(key), parse(CommentInput, {"text": request.POST.get("text", "")})
    )
    return HttpResponseClientRefresh()


# The token is checked inside, after the size: checking it reads the whole body.
@csrf_exempt
@require_POST
def attach(request: ConsoleRequest, key: UUID) -> HttpResponse:
    attachment_files.refuse_oversized(request)
    return _attach(request, key)


@csrf_protect
def _attach(request: ConsoleRequest, key: UUID) -> HttpResponse:
    discussion.attach_to_item(request.actor, str(key), attachment_files.uploaded(request))
    return HttpResponseClientRefresh()


@require_safe
def file(request: ConsoleRequest, key: UUID, attachment_id: UUID) -> HttpResponseBase:
    return attachment_files.download(request, find_attachment(request.actor, str(key), attachment_id))


@require_safe
def tail(request: ConsoleRequest, key: UUID, attachment_id: UUID) -> HttpResponse:
    attachment = find_attachment(request.actor, str(key), attachment_id)
    start = max(attachment.size - TAIL_BYTES, 0)
    text = b"".join(attachment.chunks(start)).decode(errors="replace")
    return render(request, "item/_tail.html", {"attachment": attachment, "text": text, "is_cut": start > 0})


@require_http_methods(["GET", "POST"])
def remove(request: ConsoleRequest, key: UUID, attachment_id: UUID) -> HttpResponse:
    attachment = find_attachment(request.actor, str(key), attachment_id)
    if request.method == "GET":
        return render(request, "item/_remove_attachment.html", {"attachment": attachment})
    discussion.remove_attachment(request.actor, attachment)
    return HttpResponseClientRefresh()
