"""A body that brings a file is JSON, or a multipart form with the same fields beside `file`."""

import json
from typing import Any

from django.http import HttpRequest

from batches.importing.sources import Source
from batches.transfers import uploaded
from queues.api.bodies import is_multipart
from queues.errors import Invalid
from queues.inputs.base import Input, Model, parse


def with_file(request: HttpRequest, model: type[Model]) -> tuple[Model, Source | None]:
    if not is_multipart(request):
        return parse(model, _json_in(request.body, "The body")), None
    values: dict[str, Any] = {name: value for name, value in request.POST.items() if value != ""}
    if "columns" in values:
        values["columns"] = _json_in(values["columns"], "columns")
    return parse(model, values), uploaded(request)


def _json_in(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{what} is not valid JSON: {error}") from None


def described(model: type[Input]) -> dict[str, Any]:
    """For the OpenAPI document, which can't see a body that the route reads itself."""
    schema = model.model_json_schema()
    for name, definition in schema.pop("$defs", {}).items():
        for field in schema["properties"].values():
            if field.get("$ref", "").endswith(f"/{name}"):
                del field["$ref"]
                field.update(definition)
    form = {**schema, "properties": {**schema["properties"], "file": {"type": "string", "format": "binary"}}}
    content = {"application/json": {"schema": schema}, "multipart/form-data": {"schema": form}}
    return {"requestBody": {"required": True, "content": content}}
