from datetime import datetime, timedelta
from typing import Self

from pydantic import ConfigDict, Field

from queues.inputs.base import Handle, Input, Moment


class Period(Input):
    """From `start` up to, and not including, `end`."""

    model_config = ConfigDict(extra="ignore")

    start: Moment | None = Field(default=None, alias="from", description="A day before `to` unless given.")
    end: Moment | None = Field(default=None, alias="to", description="Now unless given.")

    def or_since(self, created: datetime) -> Self:
        """With no start, the whole life of something that was created then."""
        before = min(created, self.end or created) - timedelta(minutes=1)
        return self.model_copy(update={"start": self.start or before})


class FolderPeriod(Period):
    folder: Handle | None = Field(default=None, description="Without it, every queue that you may see.")
