from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Shape(BaseModel):
    """What programs are told about a thing. REST, webhooks and the other adapters share these."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, serialize_by_alias=True)


Row = TypeVar("Row", bound=Shape)


class Listing(Shape, Generic[Row]):
    items: list[Row]
    next: str | None
