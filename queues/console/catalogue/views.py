from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.catalogue.folders import filter_context, preset, require_managed_folder
from queues.console.catalogue.forms import BreakerForm, QueueForm, stored_values
from queues.console.choices import folder_choices
from queues.console.forms import asked
from queues.errors import Duplicate, StaleVersion, WrongState
from queues.inputs.base import parse
from queues.inputs.queues import CatalogueFilter, QueueChanges, QueueInput, Sharing
from queues.models import Queue, Role
from queues.operations import queues as operations
from queues.operations.sharing import share_queue, unshare_queue
from queues.reports.paging import page_of
from queues.reports.queues import Lineage, matching_queues, shape_queues, visible_folders


@require_GET
def index(request: ConsoleRequest) -> HttpResponse:
    actor, wanted = request.actor, asked(CatalogueFilter, request.GET)
    page = page_of(matching_queues(actor, wanted), wanted)
    rows = list(zip(page.rows, shape_queues(actor, page.rows), strict=True))
    context = {"rows": rows, "next": page.next, **filter_context(actor, wanted)}
    return render(request, "queues/index.html", context)


def new(request: ConsoleRequest) -> HttpResponse:
    require_managed_folder(request.actor)
    form = QueueForm(request.POST or None, request.actor)
    form.initial.update(preset(request, "folder", "trigger_id"))
    if form.submit(lambda values: operations.create_queue(request.actor, QueueInput(**values))):
        messages.success(request, f"Created the queue “{form.result}”.")
        return redirect(f"/queues/{form.result.code}")
    return render(request, "queues/new.html", {"form": form}, status=form.status)


def settings(request: ConsoleRequest, q: str) -> HttpResponse:
    actor = request.actor
    queue = scope.find_queue(actor, q, Role.MANAGER if request.method == "POST" else Role.VIEWER)
    form = QueueForm(request.POST or None, actor, queue)
    if form.submit(lambda values: operations.update_queue(actor, queue.uuid, QueueChanges(**values))):
        messages.success(request, "Saved.")
        return redirect(f"/queues/{form.result.code}")
    if isinstance(form.refusal, StaleVersion):
        form.show_newer(stored_values(actor, scope.find_queue(actor, queue.uuid, Role.VIEWER)))
    folders = visible_folders(actor, queue)
    taken = {folder.path for folder in folders}
    context = {
        "form": form,
        "folders": folders,
        "other_folders": [path for path, _ in folder_choices(actor, Role.MANAGER) if path not in taken],
        "nested": scope.queues(actor, Role.VIEWER).filter(parent=queue).order_by("name"),
        "uri": Lineage(actor).uri(queue),
    }
    return render(request, "queues/settings.html", context | frame(actor, queue), status=form.status)


def breaker(request: ConsoleRequest, q: str) -> HttpResponse:
    """A card for Queue Control."""
    actor = request.actor
    queue = scope.find_queue(actor, q, Role.MANAGER if request.method == "POST" else Role.VIEWER)

    def shown(queue: Queue) -> dict[str, Any]:
        return {**vars(queue), "seen": queue.breaker_threshold}

    def save(values: dict[str, Any]) -> Queue:
        if values.pop("seen") == queue.breaker_threshold:
            values["version"] = queue.version
        return operations.update_queue(actor, queue.uuid, QueueChanges(**values))

    form = BreakerForm(request.POST or None, initial=shown(queue))
    if saved := form.submit(save):
        form = BreakerForm(initial=shown(form.result))
    elif isinstance(form.refusal, StaleVersion):
        form.show_newer(shown(queue))
    context = {"form": form, "saved": saved, **frame(actor, queue)}
    return render(request, "queues/_breaker.html", context, status=form.status)


@require_POST
def share(request: ConsoleRequest, q: str, *, undo: bool = False) -> HttpResponse:
    sharing = parse(Sharing, {"folder": request.POST.get("folder")})
    try:
        queue = (unshare_queue if undo else share_queue)(request.actor, q, sharing)
    except (Duplicate, WrongState) as error:
        messages.error(request, error.message)
        return redirect(f"/queues/{q}")
    messages.success(request, f"“{queue}” is {'no longer' if undo else 'now'} in {sharing.folder}.")
    return redirect(f"/queues/{q}" if scope.has_role(request.actor, queue, Role.VIEWER) else "/queues")


@require_POST
def reveal_secret(request: ConsoleRequest, q: str) -> HttpResponse:
    return render(
        request, "queues/_secret.html", {"secret": operations.reveal_webhook_secret(request.actor, q)}
    )


def rotate_secret(request: ConsoleRequest, q: str) -> HttpResponse:
    if request.method != "POST":
        return render(
            request, "queues/_rotate.html", {"queue": scope.find_queue(request.actor, q, Role.MANAGER)}
        )
    secret = operations.rotate_webhook_secret(request.actor, q)
    return render(request, "queues/_secret.html", {"secret": secret, "rotated": True})


def frame(actor: Actor, queue: Queue) -> dict[str, Any]:
    """What every page of one queue shows."""
    return {
        "queue": queue,
        "may_manage": scope.has_role(actor, queue, Role.MANAGER),
        "is_owner": actor.has_role_in(queue.folder_id, Role.MANAGER),
    }
