import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from queues.access.scope import as_uuid
from queues.inputs.base import WHOLE, Handle, Input, JsonObject, Name, NonNegative, Positive, Search, Text
from queues.inputs.paging import Paging
from queues.models import RetentionAction
from queues.models.folder import SHARED

# These follow /queues/ in routes of their own.
RESERVED_CODES = frozenset({"new"})


def is_reserved(code: str) -> bool:
    return code in RESERVED_CODES or as_uuid(code) is not None


def _usable_in_routes(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", code):
        raise ValueError("A code has letters, digits, dots, hyphens and underscores, and starts with no mark")
    if is_reserved(code):
        raise ValueError("A code can't be “new” or look like an id")
    return code


Code = Annotated[Name, AfterValidator(_usable_in_routes)]
Days = Annotated[int, Field(ge=1, le=36_500), WHOLE]


class QueueOptions(Input):
    code: Code | None = None
    description: Text = ""
    metadata: JsonObject = Field(default_factory=dict)
    folder: Handle = SHARED
    parent: Handle | None = None
    default: bool = False
    compute_default: bool = False
    trigger_id: Handle | None = None
    priority: Annotated[int, Field(ge=0, le=1000), WHOLE] = 500
    concurrency_limit: Positive | None = 10
    max_retries: Annotated[int, Field(ge=0, le=50), WHOLE] = 0
    auto_retry: bool = True
    retry_delay_ms: NonNegative = 1000
    cooldown_ms: NonNegative = 0
    enforce_unique_reference: bool = False
    encrypted: bool = False
    breaker_threshold: Positive | None = 25
    retention_action: RetentionAction = RetentionAction.ARCHIVE
    retention_days: Days = 30
    stale_retention_action: RetentionAction = RetentionAction.ARCHIVE
    stale_retention_days: Days = 180


class QueueInput(QueueOptions):
    name: Name


class QueueChanges(QueueOptions):
    """Only the fields that are given change."""

    version: Positive
    name: Name = ""
    status: Literal["waiting", "paused"] | None = Field(None, description="Resumes or pauses the queue.")


class AdminQueueChanges(QueueChanges):
    """These retry and remove failed items with nobody looking, so only Django admin offers them."""

    dlq_auto_retry: bool = False
    dlq_max_age_ms: Positive | None = None
    dlq_max_entries: Positive | None = None


class CatalogueFilter(Paging):
    """`name` matches any part of a name."""

    name: Search = ""
    folder: Handle | None = None


class Sharing(Input):
    folder: Handle


class Deletion(Input):
    items: Literal["move", "delete"] | None = None
    to: Handle | None = None
    with_dependents: bool = False

    @model_validator(mode="after")
    def _destination_needs_a_move(self) -> Self:
        if self.to and self.items != "move":
            raise ValueError("`to` goes with `items=move`")
        return self


class Destination(Input):
    to: Handle
