"""A cause in one sentence, and the words for times that such sentences share."""

from datetime import datetime, timedelta
from math import ceil
from typing import Any, Literal

from django.utils import dateformat, timezone
from django.utils.timesince import timeuntil

from queues.models import Queue
from queues.reports.shape import Shape

COUNTED_IN_SECONDS = timedelta(minutes=2)


class Why(Shape):
    """`warning` and `error` need a person; `info` passes by itself. `href` is the page that helps."""

    cause: str
    message: str
    tone: Literal["info", "warning", "error"] = "info"
    href: str | None = None
    link: str | None = None

    def __str__(self) -> str:
        return self.message


def queue_control(queue: Queue) -> dict[str, Any]:
    """The link to where the queue's holds and limits are lifted."""
    return {"href": f"/queue-control?queue={queue.code}", "link": "Queue Control"}


def clock_time(moment: datetime, now: datetime) -> str:
    """In the reader's zone, with as much of the date as differs from today's."""
    local, today = timezone.localtime(moment), timezone.localtime(now)
    date = "" if local.date() == today.date() else r" \o\n M j" + ("" if local.year == today.year else ", Y")
    return dateformat.format(local, f"H:i T{date}")


def time_until(moment: datetime, now: datetime) -> str:
    if moment - now < COUNTED_IN_SECONDS:
        return counted(max(ceil((moment - now).total_seconds()), 1), "second")
    return timeuntil(moment, now).replace("\xa0", " ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
