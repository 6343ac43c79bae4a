"""What every REST route shares: the token, JSON in and out, and one form of error."""

import json
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import BaseRenderer
from ninja.security import HttpBearer
from pydantic_core import to_json

from queues import limits
from queues.access import tokens
from queues.access.actor import Actor
from queues.errors import Invalid, QueueControlError, TooLarge
from queues.inputs.base import refusal


class Token(HttpBearer):
    def __call__(self, request: HttpRequest) -> Actor:
        return self.authenticate(request, request.headers.get("Authorization", ""))

    def authenticate(self, request: HttpRequest, token: str) -> Actor:
        actor = request.actor = tokens.authenticate(token)  # type: ignore[attr-defined]
        return actor


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return json.loads(request.body)


class JsonRenderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data)


def error_reply(error: QueueControlError) -> HttpResponse:
    body = json.dumps({"code": error.code, "message": error.message, "details": error.details}, default=str)
    return HttpResponse(body, status=error.status, content_type="application/json")


def create_api(**options: Any) -> NinjaAPI:
    api = NinjaAPI(auth=Token(), parser=JsonParser(), renderer=JsonRenderer(), **options)

    @api.exception_handler(QueueControlError)
    def refused(request: HttpRequest, error: QueueControlError) -> HttpResponse:
        return error_reply(error)

    @api.exception_handler(ValidationError)
    def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
        # A place starts with where the value came from and, in a body, the parameter's name.
        faults = [
            {**fault, "loc": fault["loc"][2 if fault["loc"][0] == "body" else 1 :]} for fault in error.errors
        ]
        return error_reply(refusal(faults))

    @api.exception_handler(HttpError)
    def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
        return error_reply(Invalid(f"The body is not valid JSON: {error.__cause__ or error}"))

    @api.exception_handler(RequestDataTooBig)
    def too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
        return error_reply(
            TooLarge(f"The body is larger than the limit of {limits.INLINE_BYTES // 10**6} MB.")
        )

    return api
