from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.models import Role


@require_safe
def page(request: ConsoleRequest) -> HttpResponse:
    queues = scope.queues(request.actor, Role.VIEWER).order_by("name")[:50]
    return render(request, "overview/page.html", {"queues": queues})
