from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from queues.access.requests import ConsoleRequest
from queues.reports.workers import workers


@require_safe
def page(request: ConsoleRequest) -> HttpResponse:
    return render(request, "workers/page.html", {"report": workers(request.actor)})
