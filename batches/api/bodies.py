"""A body that brings a file is JSON, or a multipart form with the same fields beside `file`."""

import json
from typing import Any

from django.http import HttpRequest

from batches.importing.sources import Source
from batches.transfers import uploaded
from queues.errors import Invalid
from queues.inputs.base import Input, Model, parse


def with_file(request: HttpRequest, model: type[Model]) -> tuple[Model, Source | None]:
    if request.content_type != "multipart/form-data":
        return parse(model, json_in(request.body, "The body")), None
    values: dict[str, Any] = {name: value for name, value in request.POST.items() if value != ""}
    if "columns" in values:
        values["columns"] = json_in(values["columns"], "columns")
    return parse(model, values), uploaded(request)


def json_in(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{what} is not valid JSON: {error}") from None


def described(model: type[Input], *, file: bool = True) -> dict[str, Any]:
    """For the OpenAPI document, which can't see a body that the route reads itself."""
    schema = model.model_json_schema()
    for name, definition in schema.pop("$defs", {}).items():
        for field in schema["properties"].values():
            if field.get("$ref", "").endswith(f"/{name}"):
                del field["$ref"]
                field.update(definition)
    content = {"application/json": {"schema": schema}}
    if file:
        properties = {**schema["properties"], "file": {"type": "string", "format": "binary"}}
        content["multipart/form-data"] = {"schema": {**schema, "properties": properties}}
    return {"requestBody": {"required": file, "content": content}}
