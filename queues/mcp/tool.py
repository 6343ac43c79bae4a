"""What a tool is. Nothing here needs the MCP library, which is slow to import."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, get_type_hints

from pydantic import Field
from pydantic.json_schema import GenerateJsonSchema

from queues.access.actor import Actor
from queues.inputs.base import Handle, Input, parse
from queues.reports.shape import Shape

PREFIX = "queue-management_"


class Effect(Enum):
    READS = auto()
    CHANGES = auto()
    DESTROYS = auto()


class NoArguments(Input):
    pass


class OneQueue(Input):
    queue_id: Annotated[Handle, Field(description="The queue's id or code, from list_queues.")]


class PlainSchema(GenerateJsonSchema):
    """One type for each parameter: some clients can't show a model `anyOf` or null."""

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def int_schema(self, schema: Any) -> dict[str, Any]:
        return super().int_schema(schema) | {"type": "number"}

    def default_schema(self, schema: Any) -> dict[str, Any]:
        unset = schema.get("default") is None
        return self.generate_inner(schema["schema"]) if unset else super().default_schema(schema)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    input_schema: dict[str, Any]
    output_schema: dict[str, Any]
    effect: Effect
    idempotent: bool
    calls_out: bool
    run: Callable[[Actor, dict[str, Any]], Shape]


def tool(
    effect: Effect, *, idempotent: bool = True, calls_out: bool = False
) -> Callable[[Callable[[Actor, Any], Shape]], Tool]:
    """The function's name, docstring and types are what an agent is told."""

    def describe(function: Callable[[Actor, Any], Shape]) -> Tool:
        _, arguments, reply = get_type_hints(function).values()
        return Tool(
            name=PREFIX + function.__name__,
            title=function.__name__.replace("_", " ").capitalize(),
            description=" ".join(str(inspect.getdoc(function)).split()),
            input_schema=arguments.model_json_schema(schema_generator=PlainSchema),
            output_schema=reply.model_json_schema(mode="serialization"),
            effect=effect,
            idempotent=idempotent,
            calls_out=calls_out,
            run=lambda actor, given: function(actor, parse(arguments, given)),
        )

    return describe
