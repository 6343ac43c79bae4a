from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from queues import limits
from queues.engine.add import CommitType
from queues.inputs.base import STORABLE, Handle, Input, JsonObject, Moment, Positive
from queues.models import OnChildFailure, Priority

FIXED = {"dependsOn", "depends_on", "onChildFailure", "on_child_failure"}
PRIORITIES = {str(priority.label): priority.value for priority in Priority}

PriorityName = Literal["High", "Normal", "Low"]
Reference = Annotated[str, Field(max_length=limits.REFERENCE_CHARS), STORABLE]
DedupKey = Annotated[str, Field(min_length=1, max_length=limits.DEDUP_KEY_CHARS), STORABLE]


class ItemInput(Input):
    content: JsonObject
    reference: Reference | None = None
    priority: PriorityName = "Normal"
    defer_date: Moment | None = None
    due_date: Moment | None = None
    trigger_id: Handle | None = None
    dedup_key: DedupKey | None = None
    depends_on: Annotated[list[Handle], Field(max_length=limits.CHILDREN)] = []
    on_child_failure: OnChildFailure = OnChildFailure.WAIT


class RoutedItemInput(ItemInput):
    """With no `queue`, the item goes to the default queue, or with `compute` to the compute default."""

    queue: Handle | None = None
    compute: bool = False


def _within_bulk_limit(items: Any) -> Any:
    if isinstance(items, list) and len(items) > limits.BULK_ITEMS:
        raise ValueError(f"A bulk add takes at most {limits.BULK_ITEMS:,} items")
    return items


class ItemsInput(Input):
    items: Annotated[
        list[Any],
        Field(description="Each is the body of a single add, and is refused on its own."),
        BeforeValidator(_within_bulk_limit),
    ]
    commit_type: CommitType = CommitType.PROCESS_ALL_INDEPENDENTLY


class ItemEdit(Input):
    """Only the fields that are given change. Null clears the reference or a date."""

    version: Positive | None = None
    content: JsonObject = Field(default_factory=dict)
    reference: Reference | None = None
    priority: PriorityName = "Normal"
    defer_date: Moment | None = None
    due_date: Moment | None = None

    @model_validator(mode="before")
    @classmethod
    def _keep_dependencies(cls, data: Any) -> Any:
        if isinstance(data, dict) and not FIXED.isdisjoint(data):
            raise ValueError(
                "dependsOn and onChildFailure are fixed when an item is added, so that no flow can form "
                "a cycle. Delete the item and add it again"
            )
        return data


class PriorityChange(Input):
    priority: PriorityName
