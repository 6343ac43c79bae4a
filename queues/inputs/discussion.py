from typing import Annotated

from pydantic import Field, StringConstraints

from queues.inputs.base import STORABLE, Input


class CommentInput(Input):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000), STORABLE]


class AttachmentInput(Input):
    name: Annotated[str, Field(min_length=1, max_length=255), STORABLE]
