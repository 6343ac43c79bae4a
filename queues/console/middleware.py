"""Every page needs a sign-in, and shows refusals and times in the user's terms."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from queues.access.actor import Actor
from queues.errors import QueueControlError


class ConsoleMiddleware(LoginRequiredMiddleware):
    def process_view(
        self, request: HttpRequest, view_func: Callable[..., Any], *args: Any
    ) -> HttpResponseBase | None:  # type: ignore[override]
        timezone.deactivate()
        if request.path.startswith("/api/"):
            return None
        if getattr(view_func, "login_required", True) and request.user.is_authenticated:
            request.actor = Actor.of(request.user)  # type: ignore[attr-defined]
            timezone.activate(request.user.time_zone)
        return super().process_view(request, view_func, *args)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, QueueControlError):
            return None
        template = "404.html" if error.status == 404 else "403.html"
        return render(request, template, {"message": error.message}, status=error.status)
