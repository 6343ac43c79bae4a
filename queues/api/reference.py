"""The OpenAPI document as a page, drawn on the server."""

import json
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, NamedTuple

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja.openapi.docs import DocsBase

from queues.access import tokens
from queues.api.openapi import REFUSALS, resolved

DEEPEST = 3
BOUNDS = {"minimum": "from {:,}", "maximum": "up to {:,}", "maxLength": "up to {:,} characters"}


class Field(NamedTuple):
    name: str
    kind: str
    required: bool
    notes: str


def for_members(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not request.user.is_authenticated:
            if "Authorization" not in request.headers and "text/html" in request.headers.get("Accept", ""):
                return redirect_to_login(request.path)
            tokens.authenticate(request.headers.get("Authorization"))
        return view(request, **kwargs)

    return guarded


class ReferencePage(DocsBase):
    def render_page(self, request: HttpRequest, api: Any, **kwargs: Any) -> HttpResponse:
        document = api.get_openapi_schema()
        topics: dict[str, list[dict[str, Any]]] = {}
        for path, methods in document["paths"].items():
            for method, route in methods.items():
                tables = [table for table in _tables(document, route) if table[1] is not None]
                facts = {**route, "method": method.upper(), "path": path, "tables": tables}
                topics.setdefault(route["tags"][0], []).append(facts)
        context = {"topics": topics, "refusals": REFUSALS, "address": request.build_absolute_uri("/api")}
        return render(request, "account/api_reference.html", context)


def _tables(document: dict[str, Any], route: dict[str, Any]) -> Iterator[tuple[str, list[Field] | None]]:
    for place in ("path", "query", "header"):
        given = [parameter for parameter in route["parameters"] if parameter["in"] == place]
        schema = {
            "properties": {parameter["name"]: {**parameter, **parameter["schema"]} for parameter in given},
            "required": [parameter["name"] for parameter in given if parameter.get("required")],
        }
        yield place.capitalize(), list(_fields(document, schema)) or None
    for media_type, body in route.get("requestBody", {}).get("content", {}).items():
        yield f"Body ({media_type})", list(_fields(document, body.get("schema", {})))
    for status, reply in route["responses"].items():
        if int(status) < 400:
            for media_type, body in reply.get("content", {"no body": {}}).items():
                yield f"Reply {status} ({media_type})", list(_fields(document, body.get("schema", {})))


def _fields(document: dict[str, Any], schema: dict[str, Any], prefix: str = "") -> Iterator[Field]:
    schema = resolved(document, schema)
    if "items" in schema:
        yield from _fields(document, schema["items"], f"{prefix.rstrip('.')}[].")
    for name, member in schema.get("properties", {}).items():
        member = resolved(document, member)
        notes = [words.format(member[bound]) for bound, words in BOUNDS.items() if bound in member]
        if member.get("default") is not None:
            notes.append(f"default {json.dumps(member['default'])}")
        if "enum" in member:
            notes.insert(0, " | ".join(map(str, member["enum"])))
        if description := member.get("description"):
            notes.append(description)
        kind = member.get("format") or member.get("type", "any")
        yield Field(prefix + name, kind, name in schema.get("required", ()), " · ".join(notes))
        if prefix.count(".") < DEEPEST - 1:
            yield from _fields(document, member, f"{prefix}{name}.")
