from typing import Annotated, Self

from pydantic import Field, model_validator

from queues import limits
from queues.inputs.base import Handle, Input, JsonObject, NonNegative
from queues.inputs.item_filter import ItemFilter


class BulkActionInput(Input):
    """`keys` may be uniqueKeys, and then an item that has left that attempt is skipped."""

    kind: Handle
    keys: Annotated[list[Handle], Field(max_length=limits.BULK_ITEMS)] | None = None
    filter: ItemFilter | None = None
    parameters: JsonObject = Field(default_factory=dict)
    confirmed: bool = False

    @model_validator(mode="after")
    def _one_selection(self) -> Self:
        if (self.keys is None) == (self.filter is None):
            raise ValueError("Give either keys or a filter")
        # An empty variable in a script must not come to mean every item.
        texts = (self.filter.search, self.filter.reference) if self.filter else ()
        if any(text is not None and not text.strip() for text in texts):
            raise ValueError("A filter's search or reference can't be blank")
        return self


class Confirmation(Input):
    """`total` repeats the number of items that was shown."""

    total: NonNegative
    parameters: JsonObject | None = None
