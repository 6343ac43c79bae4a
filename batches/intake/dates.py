"""Dates as people write them. Day and month are never guessed."""

import re
from datetime import UTC, date, datetime, time, tzinfo
from typing import Literal

DateOrder = Literal["dayFirst", "monthFirst"]

YEAR_LAST = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
YEAR_FIRST = re.compile(r"(?P<year>\d{4})[./-]?(?P<month>\d\d|(?<=\D)\d(?=\D))[./-]?(?P<day>\d\d|(?<=\D)\d)")
DAY_AND_NAME = re.compile(
    r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<month>[a-z]{3,9})[.,]?[ -](?P<year>\d{4}|\d\d)(?!\d)"
)
NAME_AND_DAY = re.compile(r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})")
CLOCK = re.compile(r"(?:t|,? )(\d\d?)((?::\d\d){0,2}(?:[.,]\d+)?) ?([ap]m)? ?(z|utc|gmt|[+-][\d:]{2,5})?")
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:cut]: number for number, name in enumerate(MONTHS.split(), 1) for cut in (3, 4, 9)}


class AmbiguousDate(ValueError):
    pass


def order_shown_by(text: str) -> DateOrder | None:
    """The order that this date proves, if it is valid in one order only."""
    if match := YEAR_LAST.match(text.strip()):
        first, second = int(match[1]), int(match[3])
        if 1 <= second <= 12 < first <= 31:
            return "dayFirst"
        if 1 <= first <= 12 < second <= 31:
            return "monthFirst"
    return None


def parse_moment(text: str, order: DateOrder | None, zone: tzinfo) -> datetime:
    """The moment in UTC, or a ValueError. A date alone means its first instant in `zone`."""
    text = " ".join(text.lower().split())
    day, rest = _parse_day(text, order)
    clock = _parse_clock(rest) if rest else time()
    try:
        return datetime.combine(day, clock, clock.tzinfo or zone).astimezone(UTC)
    except OverflowError:
        raise ValueError(text) from None


def _parse_day(text: str, order: DateOrder | None) -> tuple[date, str]:
    if match := YEAR_LAST.match(text):
        first, second, year = int(match[1]), int(match[3]), match[4]
        order = order or order_shown_by(text)
        if order is None and first != second and 1 <= first <= 12 and 1 <= second <= 12:
            raise AmbiguousDate(text)
        day, month = (first, second) if order == "dayFirst" else (second, first)
    elif match := YEAR_FIRST.match(text) or DAY_AND_NAME.match(text) or NAME_AND_DAY.match(text):
        day, year = int(match["day"]), match["year"]
        month = MONTH_NUMBERS.get(match["month"]) or int(match["month"])
    else:
        raise ValueError(text)
    full_year = int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
    return date(full_year, month, day), text[match.end() :]


def _parse_clock(text: str) -> time:
    match = CLOCK.fullmatch(text)
    if not match:
        raise ValueError(text)
    hour, minutes, half, offset = int(match[1]), match[2], match[3], match[4] or ""
    if not minutes.startswith(":") and (minutes or not half):
        raise ValueError(text)
    if half:
        if not 1 <= hour <= 12:
            raise ValueError(text)
        hour = hour % 12 + (12 if half == "pm" else 0)
    return time.fromisoformat(f"{hour:02}{minutes}{'Z' if offset.isalpha() else offset}")
