"""Views outside /api that programs call with the same tokens."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import HttpResponse, HttpResponseNotAllowed
from django.views.decorators.csrf import csrf_exempt

from queues.access import tokens
from queues.api import bodies
from queues.api.root import error_reply
from queues.errors import QueueControlError

View = Callable[..., HttpResponse]


def token_view(*methods: str) -> Callable[[View], View]:
    """The view gets `request.actor` from the token, never from a cookie, and its refusals are JSON."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Any, **path: str) -> HttpResponse:
            try:
                request.actor = tokens.authenticate(request.headers.get("Authorization"))
                if request.method not in methods:
                    return HttpResponseNotAllowed(methods)
                bodies.prepare(request)
                return view(request, **path)
            except RequestDataTooBig:
                return error_reply(bodies.too_large())
            except QueueControlError as error:
                return error_reply(error)

        return login_not_required(csrf_exempt(guarded))

    return decorate
