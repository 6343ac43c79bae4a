"""A report is never refused for what its result or texts hold: they are escaped and cut."""

from typing import Annotated, Any, Literal

from pydantic import Field

from queues.inputs.base import WHOLE, Input
from queues.inputs.paging import PageSize

MINUTE_MS = 60_000


class ClaimInput(Input):
    count: PageSize = 1
    lease_ms: Annotated[int, Field(ge=1, le=30 * 24 * 60 * MINUTE_MS), WHOLE] = 10 * MINUTE_MS


class HeartbeatInput(Input):
    progress: str | int | float | None = None


class CompleteInput(Input):
    result: Any = None


class FailInput(Input):
    kind: Literal["business", "application", "timeout"]
    message: str
    traceback: str = ""
