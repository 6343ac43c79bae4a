"""Whatever happens in a run becomes one Outcome."""

from dataclasses import dataclass
from enum import StrEnum


class Ending(StrEnum):
    COMPLETED = "completed"
    BUSINESS = "business"
    APPLICATION = "application"
    TIMEOUT = "timeout"
    STALLED = "stalled"
    THROTTLED = "throttled"
    GIVEN_BACK = "given_back"


@dataclass(slots=True, kw_only=True)
class Outcome:
    """`result` is valid JSON, and every text is storable and within its limit."""

    ending: Ending
    result: bytes | None = None
    message: str = ""
    traceback: str = ""
    retry_after_ms: int | None = None
