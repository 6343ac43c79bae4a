from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from queues.inputs.base import EARLIEST, LATEST, Input, Positive
from queues.inputs.people import TimeZone


def _day(text: Any) -> date:
    try:
        day = date.fromisoformat(str(text))
    except ValueError:
        raise ValueError(f"{str(text)[:40]!r} is not a date such as 2030-12-24") from None
    if not EARLIEST.year <= day.year < LATEST.year:
        raise ValueError(f"The year must be from {EARLIEST.year} to {LATEST.year - 1}")
    return day


def _midnight_as_zero(time: Any) -> Any:
    return "00:00" if time == "24:00" else time


ClockTime = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]
MOST_WINDOWS = 50


class Window(Input):
    """It starts on each of its days. If it ends no later than it starts, it ends on the next day."""

    days: Annotated[
        list[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]], Field(min_length=1, max_length=7)
    ]
    start: ClockTime
    end: Annotated[ClockTime, BeforeValidator(_midnight_as_zero)]


class ScheduleInput(Input):
    """When the queue is paused."""

    time_zone: TimeZone = "UTC"
    windows: list[Window] = Field(default_factory=list, max_length=MOST_WINDOWS)
    blackout_dates: list[Annotated[date, BeforeValidator(_day)]] = Field(default_factory=list, max_length=366)
    version: Positive | None = None
