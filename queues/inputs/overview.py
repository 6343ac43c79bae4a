from typing import Literal

from pydantic import Field

from queues.inputs.base import Handle, Input, Search
from queues.inputs.control import PauseInput
from queues.inputs.paging import Paging

TroubleKind = Literal["alert", "held", "failures", "overdue", "webhooks"]


class OverviewFilter(Paging):
    """The cursor counts queues, in the order of their names."""

    search: Search = Field(default="", description="Any part of a queue's name, code or folder.")
    show: Literal["all", "busy", "trouble"] | TroubleKind = "all"


class QueuePaging(Paging):
    queue: Handle | None = None


class QueueSelection(Input):
    queues: list[Handle] = Field(min_length=1, max_length=1000, description="Ids or codes.")


class PauseSelection(QueueSelection, PauseInput):
    pass
