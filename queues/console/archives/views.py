from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.inputs.base import parse
from queues.inputs.paging import Paging
from queues.models import Role
from queues.operations.archives import delete_archive
from queues.reports import archives


@require_GET
def index(request: ConsoleRequest) -> HttpResponse:
    actor, code = request.actor, request.GET.get("queue")
    queue = scope.find_queue(actor, code, Role.VIEWER) if code else None
    context = {
        "queue": queue,
        "queues": scope.queues(actor, Role.VIEWER).order_by("code").values_list("code", flat=True),
        "page": archives.list_archives(actor, queue, parse(Paging, request.GET.dict())),
        "passes": archives.last_passes(actor, queue) if queue else [],
        "may_delete": scope.has_role(actor, queue, Role.MANAGER) if queue else actor.is_superuser,
    }
    return render(request, "archives/index.html", context)


@require_http_methods(["GET", "POST"])
def delete(request: ConsoleRequest, archive_id: str) -> HttpResponse:
    archive = archives.find_archive(request.actor, archive_id)
    if request.method == "GET":
        return render(request, "archives/_delete.html", {"archive": archive})
    delete_archive(request.actor, archive_id)
    messages.success(request, f"Deleted {archive}.")
    return HttpResponseClientRefresh()
