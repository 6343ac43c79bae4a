"""What every REST route shares: the token, JSON in and out, and one form of error."""

import json
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.renderers import BaseRenderer
from ninja.security import HttpBearer
from pydantic_core import to_json

from queues.access import tokens
from queues.access.actor import Actor
from queues.api import bodies, idempotency
from queues.api.openapi import DocumentedApi
from queues.api.reference import ReferencePage, for_members
from queues.errors import Invalid, QueueControlError
from queues.inputs.base import refusal


class Token(HttpBearer):
    def __call__(self, request: HttpRequest) -> Actor:
        return self.authenticate(request, request.headers.get("Authorization", ""))

    def authenticate(self, request: Any, token: str) -> Actor:
        if not hasattr(request, "actor"):
            request.actor = tokens.authenticate(token)
        return request.actor


class JsonRenderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data)


def error_reply(error: QueueControlError, path: str = "") -> HttpResponse:
    """The indexing queue's routes have a form of their own, which the request's `path` selects."""
    details = _in_camel_case(error.details)
    if "fields" in details:
        details["fields"] = _in_camel_case(details["fields"])
    body: dict[str, Any] = {"code": error.code, "message": error.message, "details": details}
    if path.startswith("/api/queue/"):
        body = {"success": False, "message": error.message}
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    return HttpResponse(json.dumps(body, default=str), "application/json", error.status, headers=headers)


def _in_camel_case(named: dict[str, Any]) -> dict[str, Any]:
    return {re.sub(r"(?<=[a-z])_([a-z])", lambda gap: gap[1].upper(), name): v for name, v in named.items()}


def create_api(**options: Any) -> NinjaAPI:
    api = DocumentedApi(
        auth=Token(),
        parser=bodies.JsonParser(),
        renderer=JsonRenderer(),
        docs=ReferencePage(),
        docs_decorator=for_members,
        **options,
    )

    def around_route(run: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @wraps(run)
        def route(request: Any, **path: Any) -> HttpResponseBase:
            try:
                Token()(request)  # No body is read for a stranger.
                bodies.prepare(request)
                return idempotency.once(request, lambda: run(request, **path))
            except (QueueControlError, RequestDataTooBig) as error:
                return api.on_exception(request, error)

        return route

    api.add_decorator(around_route, mode="view")

    @api.exception_handler(QueueControlError)
    def refused(request: HttpRequest, error: QueueControlError) -> HttpResponse:
        return error_reply(error, request.path)

    @api.exception_handler(ValidationError)
    def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
        # A place starts with where the value came from and, in a body, the parameter's name.
        faults = [
            {**fault, "loc": fault["loc"][2 if fault["loc"][0] == "body" else 1 :]} for fault in error.errors
        ]
        return error_reply(refusal(faults), request.path)

    @api.exception_handler(HttpError)
    def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
        if isinstance(error.__cause__, QueueControlError):
            return error_reply(error.__cause__, request.path)
        return error_reply(Invalid(f"The body can't be read: {error.__cause__ or error}"), request.path)

    @api.exception_handler(RequestDataTooBig)
    def too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
        return error_reply(bodies.too_large(), request.path)

    return api
