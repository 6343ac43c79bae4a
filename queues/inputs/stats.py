from pydantic import ConfigDict, Field

from queues.inputs.base import Handle, Input, Moment


class Period(Input):
    """From `start` up to, and not including, `end`."""

    model_config = ConfigDict(extra="ignore")

    start: Moment | None = Field(default=None, alias="from", description="A day before `to` unless given.")
    end: Moment | None = Field(default=None, alias="to", description="Now unless given.")


class FolderPeriod(Period):
    folder: Handle | None = Field(default=None, description="Without it, every queue that you may see.")
