"""Checks for load balancers and uptime monitors. They are open, so they say little."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from queues.models import Pulse
from queues.reports.health import engine_health


@login_not_required
@require_safe
@never_cache
def web(request: HttpRequest) -> JsonResponse:
    try:
        Pulse.objects.exists()
    except Error:
        return _verdict(database=False)
    return _verdict(database=True)


@login_not_required
@require_safe
@never_cache
def engine(request: HttpRequest) -> JsonResponse:
    try:
        health = engine_health()
    except Error:
        return _verdict(database=False)
    return _verdict(database=True, worker=health.workers > 0, upkeep=health.upkeep)


def _verdict(**checks: bool) -> JsonResponse:
    fine = all(checks.values())
    return JsonResponse({"status": "ok" if fine else "failing", **checks}, status=200 if fine else 503)
