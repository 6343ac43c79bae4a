from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.inputs.base import parse
from queues.inputs.overview import QueuePaging
from queues.models import Role
from queues.operations.webhooks import redeliver_webhook
from queues.reports.undelivered import undelivered


@require_safe
def page(request: ConsoleRequest) -> HttpResponse:
    wanted = parse(QueuePaging, request.GET.dict())
    context = {
        "webhooks": undelivered(request.actor, wanted),
        "operated": set(scope.queues(request.actor, Role.OPERATOR).values_list("id", flat=True)),
    }
    return render(request, "overview/webhooks.html", context)


@require_POST
def redeliver(request: ConsoleRequest, webhook_id: str) -> HttpResponse:
    delivery = redeliver_webhook(request.actor, webhook_id)
    messages.success(request, f"Sending {delivery} again. It comes back to this list if it fails.")
    return redirect(f"/webhooks?{request.GET.urlencode()}")
