from typing import Annotated

from pydantic import Field, StringConstraints

from queues import limits
from queues.inputs.base import STORABLE, Input


class CommentInput(Input):
    text: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TEXT_CHARS), STORABLE
    ]


class AttachmentInput(Input):
    name: Annotated[str, Field(min_length=1, max_length=255), STORABLE]
