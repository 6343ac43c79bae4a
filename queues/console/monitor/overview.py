from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.cards import cards_of
from queues.console.catalogue.folders import manages_a_folder
from queues.console.forms import asked
from queues.errors import Invalid
from queues.inputs.base import parse
from queues.inputs.overview import OverviewFilter, PauseSelection, QueueSelection
from queues.models import Role
from queues.operations.overview import pause_queues, resume_queues
from queues.reports.failures import needing_review
from queues.reports.overview import overview
from queues.reports.reasons import counted
from queues.reports.trouble import SHOWN_OF_A_KIND

TROUBLED = {
    "alert": "queues with alerts",
    "held": "held queues",
    "failures": "queues with rising failures",
    "overdue": "queues with overdue items",
    "webhooks": "queues with undelivered webhooks",
}


@require_safe
def page(request: ConsoleRequest) -> HttpResponse:
    actor = request.actor
    wanted = asked(OverviewFilter, request.GET)
    report = overview(actor, wanted)
    operated = dict(scope.queues(actor, Role.OPERATOR).values_list("code", "is_default"))
    context = {
        "report": report,
        "wanted": wanted,
        "narrowed_to": TROUBLED.get(wanted.show),
        "cards": cards_of(report.counts),
        "rows": [(row, cards_of(row.counts), row.code in operated) for row in report.queues.items],
        "more_trouble": [
            (kind, count, TROUBLED[kind])
            for kind, count in report.troubled_queues.items()
            if count > SHOWN_OF_A_KIND
        ],
        "to_review": needing_review(actor) if report.counts.failed else 0,
        "may_operate": bool(operated),
        "may_run_sample": any(operated.values()),
        "may_manage": manages_a_folder(actor),
    }
    return render(request, "overview/page.html", context)


@require_POST
def pause(request: ConsoleRequest) -> HttpResponse:
    try:
        given = {"queues": request.POST.getlist("queues"), "reason": request.POST.get("reason")}
        queues = pause_queues(request.actor, parse(PauseSelection, given))
    except Invalid as error:
        messages.error(request, f"Nothing was paused. {error.message}")
    else:
        messages.success(request, f"Paused {counted(len(queues), 'queue')}. Running items finish.")
    return _back(request)


@require_POST
def resume(request: ConsoleRequest) -> HttpResponse:
    try:
        queues = resume_queues(
            request.actor, parse(QueueSelection, {"queues": request.POST.getlist("queues")})
        )
    except Invalid as error:
        messages.error(request, f"Nothing was resumed. {error.message}")
        return _back(request)
    held = sum(bool(queue.holds) for queue in queues)
    if held < len(queues):
        messages.success(request, f"Resumed {counted(len(queues) - held, 'queue')}.")
    if held:
        messages.warning(request, f"A schedule or a parent still holds {counted(held, 'queue')}.")
    return _back(request)


def _back(request: ConsoleRequest) -> HttpResponse:
    return redirect(f"/?{request.GET.urlencode()}".removesuffix("?"))
