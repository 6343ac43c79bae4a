"""A bulk action's dialog: counting, confirmation, progress and report. Without htmx it is a page."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_POST

from queues.access.requests import ConsoleRequest
from queues.console.items.bulk_forms import BulkForm
from queues.console.items.filters import read_filter
from queues.console.items.returning import go_to, way_back
from queues.errors import Invalid
from queues.inputs.base import parse
from queues.inputs.bulk_actions import BulkActionInput, Confirmation
from queues.models.bulk_action import BulkAction, BulkStatus
from queues.operations.bulk import actions
from queues.operations.bulk.kind import find_kind


@require_POST
def start(request: ConsoleRequest) -> HttpResponse:
    """Takes `kind`, and `keys` or else `filter`, which is a query string of the Items page."""
    posted = request.POST
    if "keys" in posted:
        chosen: dict[str, Any] = {"keys": posted.getlist("keys")}
    elif "filter" in posted:
        chosen = {"filter": read_filter(QueryDict(str(posted["filter"])))}
    else:
        raise Invalid("Tick at least one item.")
    new = parse(BulkActionInput, {"kind": posted.get("kind"), **chosen})
    return _after_change(request, actions.start_bulk_action(request.actor, new))


@require_GET
def show(request: ConsoleRequest, action_id: UUID) -> HttpResponse:
    return _render(request, actions.find_bulk_action(request.actor, action_id))


@require_POST
def confirm(request: ConsoleRequest, action_id: UUID) -> HttpResponse:
    action = actions.find_bulk_action(request.actor, action_id)
    form = _form(request, action, request.POST)

    def submit(values: dict[str, Any]) -> BulkAction:
        total = values.pop("total")
        confirmation = Confirmation(total=total, parameters=action.parameters | form.parameters(values))
        return actions.confirm_bulk_action(request.actor, action_id, confirmation)

    if not form.submit(submit):
        return _render(request, action, form)
    ended = form.result
    if ended.status != BulkStatus.DONE or ended.skipped or ended.dependents_deleted:
        return _after_change(request, ended)
    messages.success(request, f"{find_kind(ended.kind).past} {ended.done:,} item{pluralize(ended.done)}.")
    return go_to(request, way_back(request))


@require_POST
def stop(request: ConsoleRequest, action_id: UUID) -> HttpResponse:
    return _after_change(request, actions.stop_bulk_action(request.actor, action_id))


@require_GET
def running(request: ConsoleRequest) -> HttpResponse:
    return render(request, "items/_running.html", {"actions": actions.watched_bulk_actions(request.actor)})


def _form(request: ConsoleRequest, action: BulkAction, data: Any = None) -> BulkForm:
    queues = actions.selected_queues(request.actor, action.queue_ids)
    return BulkForm.by_kind.get(action.kind, BulkForm)(data, request.actor, action, queues)


def _after_change(request: ConsoleRequest, action: BulkAction) -> HttpResponse:
    if request.htmx:
        return _render(request, action)
    return redirect(f"/items/bulk/{action.uuid}?{_next_query(request)}")


def _next_query(request: ConsoleRequest) -> str:
    query = QueryDict(mutable=True)
    query["next"] = way_back(request)
    return query.urlencode()


def _render(request: ConsoleRequest, action: BulkAction, form: BulkForm | None = None) -> HttpResponse:
    status = form.status if form else 200
    if action.status == BulkStatus.UNCONFIRMED and action.total:
        form = form or _form(request, action)
    target = request.htmx.target if request.htmx else None
    context = {
        "action": action,
        "kind": find_kind(action.kind),
        "form": form,
        "back": way_back(request),
        "path": f"/items/bulk/{action.uuid}",
        "next_query": _next_query(request),
        "in_dialog": target in ("dialog", "bulk-in-dialog"),
    }
    template = "items/_bulk_dialog.html" if context["in_dialog"] else "items/bulk.html"
    return render(request, template, context, status=status)
