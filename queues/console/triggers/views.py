from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.catalogue.folders import filter_context, preset, require_managed_folder
from queues.console.forms import OperationForm, asked, filled, posted
from queues.console.triggers.forms import SampleForm, TriggerForm, stored_values
from queues.errors import StaleVersion
from queues.inputs.queues import CatalogueFilter
from queues.inputs.triggers import Sample, TriggerChanges, TriggerInput
from queues.models import Role, TriggerKind
from queues.operations import triggers as operations
from queues.operations.trigger_tests import send_test
from queues.reports.paging import page_of
from queues.reports.triggers import matching_triggers
from queues.triggers import template


@require_GET
def index(request: ConsoleRequest) -> HttpResponse:
    wanted = asked(CatalogueFilter, request.GET)
    page = page_of(matching_triggers(request.actor, wanted), wanted)
    return render(request, "triggers/index.html", {"page": page, **filter_context(request.actor, wanted)})


def new(request: ConsoleRequest) -> HttpResponse:
    require_managed_folder(request.actor)
    form = TriggerForm(request.POST or None, request.actor)
    form.initial.update(preset(request, "folder"))
    if form.submit(lambda values: operations.create_trigger(request.actor, TriggerInput(**values))):
        messages.success(request, f"Created the trigger “{form.result}”.")
        return redirect(f"/triggers/{form.result.uuid}")
    return render(request, "triggers/new.html", {"form": form, "may_manage": True}, status=form.status)


def edit(request: ConsoleRequest, trigger_id: str) -> HttpResponse:
    actor = request.actor
    trigger = scope.find_trigger(actor, trigger_id, Role.MANAGER if request.method == "POST" else Role.VIEWER)
    form = TriggerForm(request.POST or None, actor, trigger)
    if form.submit(lambda values: operations.update_trigger(actor, trigger.uuid, TriggerChanges(**values))):
        messages.success(request, "Saved.")
        return redirect(f"/triggers/{trigger.uuid}")
    if isinstance(form.refusal, StaleVersion):
        form.show_newer(stored_values(scope.find_trigger(actor, trigger.uuid, Role.VIEWER)))
    is_http = trigger.kind == TriggerKind.HTTP
    columns = template.columns(trigger.url, trigger.body) if is_http else []
    context = {
        "form": form,
        "trigger": trigger,
        "sample": SampleForm(initial={"content": dict.fromkeys(columns, "")}),
        "used_by": scope.queues(actor, Role.VIEWER).filter(trigger=trigger).order_by("name"),
        "may_add_queue": actor.has_role_in(trigger.folder_id, Role.MANAGER),
        "may_manage": actor.has_role_in(trigger.folder_id, Role.MANAGER) if is_http else actor.is_superuser,
    }
    page = "triggers/edit.html" if is_http else "triggers/declared.html"
    return render(request, page, context, status=form.status)


@require_POST
def test(request: ConsoleRequest, trigger_id: str) -> HttpResponse:
    trigger = scope.find_trigger(request.actor, trigger_id, Role.MANAGER)
    form = SampleForm(request.POST)
    form.submit(lambda values: send_test(request.actor, trigger.uuid, Sample(**filled(values))))
    return render(request, "triggers/_test.html", {"trigger": trigger, "sample": form}, status=form.status)


def delete(request: ConsoleRequest, trigger_id: str) -> HttpResponse:
    trigger = scope.find_trigger(request.actor, trigger_id, Role.MANAGER)
    form = OperationForm(posted(request))
    if form.submit(lambda _: operations.delete_trigger(request.actor, trigger.uuid)):
        messages.success(request, f"Deleted the trigger “{trigger}”.")
        return HttpResponseClientRedirect("/triggers")
    return render(request, "triggers/_delete.html", {"trigger": trigger, "form": form}, status=form.status)
