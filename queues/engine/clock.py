from datetime import datetime, timedelta

from queues.engine import sql
from queues.models.fields import NEVER, from_micros

# The latest time that is still a time: NEVER itself marks an item that waits for another.
LAST = NEVER - timedelta(days=1)


def now() -> datetime:
    """The database's time. Machines' own clocks may disagree."""
    return from_micros(sql.read_clock())


def later(moment: datetime, ms: float) -> datetime:
    """A duration too long for the calendar ends with it."""
    return LAST if ms >= elapsed_ms(moment, LAST) else moment + timedelta(milliseconds=ms)


def elapsed_ms(start: datetime, end: datetime) -> float:
    return (end - start).total_seconds() * 1000
