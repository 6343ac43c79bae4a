from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from queues import limits
from queues.inputs.base import STORABLE, Handle, Input, JsonObject, NonNegative, Positive
from queues.inputs.paging import Paging
from queues.models import ReviewStatus

Reviewers = Annotated[list[Handle], Field(min_length=1, max_length=100)]


class Seen(Input):
    """The attempts that the reviewer saw."""

    unique_keys: Annotated[list[Handle], Field(min_length=1, max_length=limits.NAMED_ATTEMPTS)]


class ReviewerInput(Seen):
    reviewer: Handle | None


class SpreadInput(Seen):
    reviewers: Reviewers


class StatusInput(Seen):
    status: ReviewStatus


class BulkReview(Input):
    only_open: bool = Field(False, description="Skips the items that have been verified or abandoned.")


class Assignment(BulkReview):
    reviewers: Reviewers


class Correction(Input):
    """Top-level fields of the content. Those that it doesn't name stay as they are."""

    set: JsonObject = {}
    remove: list[Annotated[str, STORABLE]] = []

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.set and not self.remove:
            raise ValueError("Change or remove at least one field")
        if not self.set.keys().isdisjoint(self.remove):
            raise ValueError("A field can't be both set and removed")
        return self


class CorrectionInput(Seen, Correction):
    version: Positive | None = Field(None, description="For one item: refuses if it was edited since.")


class BulkCorrection(BulkReview, Correction):
    pass


class CorrectedContent(Input):
    content: JsonObject


class Inbox(Paging):
    view: Literal["unassigned", "mine", "all"] = "all"
    queue: Handle | None = None
    batch: UUID | None = None
    cause: NonNegative | None = None
