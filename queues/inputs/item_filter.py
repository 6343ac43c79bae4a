from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BeforeValidator, ConfigDict, Field

from queues.inputs.base import WHOLE, Handle, Input, Moment, NonNegative, Search
from queues.inputs.items import PriorityName, Reference
from queues.inputs.paging import Paging
from queues.models import FailureKind, ReviewStatus

# A stored state, or the name of a count card.
StateName = Literal[
    "held",
    "blocked",
    "delayed",
    "ready",
    "active",
    "completed",
    "failed",
    "canceled",
    "waiting",
    "prioritized",
    "waitingChildren",
    "paused",
]


def _split(names: Any) -> Any:
    names = [names] if isinstance(names, str) else names
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        return [part for name in names for part in name.split(",") if part]
    return names


SEVERAL = BeforeValidator(_split)


class ItemFilter(Input):
    """An item matches when it meets every field that is given. A list means any of its values."""

    queue: Handle | None = None
    folder: Handle | None = None
    state: Annotated[list[StateName], SEVERAL] = []
    batch_id: UUID | None = None
    priority: PriorityName | None = None
    created_from: Moment | None = None
    created_before: Moment | None = None
    overdue: Annotated[bool, Field(description="Unfinished, and past the due date.")] = False
    failure_kind: Annotated[list[FailureKind], SEVERAL] = []
    cause: Annotated[int, Field(ge=-(2**63), lt=2**63), WHOLE] | None = None
    reviewer: Annotated[Handle | None, Field(description="A username or id, `me`, or `none`.")] = None
    review_status: Annotated[list[ReviewStatus], SEVERAL] = []
    reference: Reference | None = None
    search: Search | None = None


class ItemQuery(ItemFilter, Paging):
    model_config = ConfigDict(extra="ignore")

    offset: NonNegative = 0
