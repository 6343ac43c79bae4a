"""The OpenAPI document, with what all routes share added to each."""

from typing import Any

from ninja import NinjaAPI
from ninja.operation import Operation

from queues.api import idempotency
from queues.models.idempotency import KEY_CHARS

ERROR = {
    "type": "object",
    "required": ["code", "message", "details"],
    "properties": {"code": {"type": "string"}, "message": {"type": "string"}, "details": {"type": "object"}},
}
REFUSALS = {
    401: "The token is missing, unknown, expired or revoked.",
    403: "The caller's role doesn't allow this.",
    404: "There is no such thing, or the caller may not see it.",
    409: "stale_version, duplicate, wrong_state or flow_unsafe.",
    413: "The input is past a limit in bytes.",
    422: "The input is invalid. details.fields says where.",
    503: "The database is unreachable, the disk is full, or an encryption key is missing.",
}
TABLES = ("text/csv", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
KEY_PARAMETER = {
    "in": "header",
    "name": idempotency.HEADER,
    "required": False,
    "description": "A repeat with the same key gets the first reply.",
    "schema": {"type": "string", "maxLength": KEY_CHARS},
}


class DocumentedApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return f"{operation.view_func.__module__.rpartition('.')[2]}.{operation.view_func.__name__}"

    def get_openapi_schema(self, **options: Any) -> Any:
        document = super().get_openapi_schema(**options)
        document["components"]["schemas"]["Refusal"] = ERROR
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
        for methods in document["paths"].values():
            for method, route in methods.items():
                route.setdefault(
                    "tags", [route["operationId"].partition(".")[0].replace("_", " ").capitalize()]
                )
                if route["summary"].istitle():
                    route["summary"] = route["summary"].capitalize()
                for status, description in REFUSALS.items():
                    route["responses"].setdefault(status, {"description": description, "content": content})
                if method == "post":
                    route["parameters"] = [*route["parameters"], KEY_PARAMETER]
                if (body := json_schema(route.get("requestBody"))) and len(
                    route["requestBody"]["content"]
                ) == 1:
                    body = resolved(document, body)
                    route["requestBody"]["required"] = bool(
                        body.get("required") or body.get("type") == "array"
                    )
        return document


def download(*media_types: str) -> dict[str, Any]:
    """For the `openapi_extra` of a route that answers with a file."""
    content = {name: {"schema": {"type": "string", "format": "binary"}} for name in media_types}
    return {"responses": {200: {"description": "The file", "content": content}}}


def json_schema(body: dict[str, Any] | None) -> dict[str, Any]:
    return (body or {}).get("content", {}).get("application/json", {}).get("schema", {})


def resolved(document: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Without its reference, and without `or null`."""
    choices = [
        choice for choice in schema.get("anyOf", schema.get("allOf", [])) if choice.get("type") != "null"
    ]
    if len(choices) == 1:
        return {**resolved(document, choices[0]), **schema}
    if "$ref" in schema:
        return {**document["components"]["schemas"].get(schema["$ref"].rpartition("/")[2], {}), **schema}
    return schema
