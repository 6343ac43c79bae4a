"""Every page needs a sign-in, and shows refusals and times in the user's terms."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware, get_user
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.cache import patch_cache_control

from queues.access.actor import Actor
from queues.console import failures
from queues.errors import Invalid, NotFound, QueueControlError


class ConsoleMiddleware(LoginRequiredMiddleware):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        timezone.deactivate()
        if not request.path.startswith("/healthz"):  # Probes come by address.
            request.get_host()
        # PostgreSQL refuses even to compare text with a NUL in it.
        if "\0" in request.path:
            return failures.reply_to(request, NotFound("No name contains a NUL character."))
        if "%00" in request.META.get("QUERY_STRING", ""):
            return failures.reply_to(request, Invalid("A query can't contain a NUL character."))
        return None

    def process_view(
        self, request: Any, view_func: Callable[..., Any], *args: Any, **kwargs: Any
    ) -> HttpResponseBase | None:
        if failures.is_api(request):
            return None
        if getattr(view_func, "login_required", True) and request.user.is_authenticated:
            request.user = get_user(request)  # The row itself, in place of a lazy stand-in.
            request.actor = Actor.of(request.user)
            timezone.activate(request.user.time_zone)
        return super().process_view(request, view_func, *args, **kwargs)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return failures.reply_to(request, error) if isinstance(error, QueueControlError) else None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and failures.is_api(request):
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            response = failures.reply_to(request, failures.WrongMethod(f"This route takes {allowed}."))
            response["Allow"] = allowed
        if "Cache-Control" not in response:
            patch_cache_control(response, private=True, no_cache=True)
        return response
