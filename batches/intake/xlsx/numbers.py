"""A stored number as a person reads it. The cell's format says whether it is a date."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial

BUILT_IN_FORMATS = {
    **dict.fromkeys([*range(14, 18), *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),
    **dict.fromkeys([*range(18, 22), *range(32, 36), 45, 47], "hh:mm:ss"),
    9: "0%",
    10: "0%",
    22: "yyyy-mm-dd hh:mm",
    46: "[h]:mm:ss",
}
DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general')
DAY_MS = 86_400_000


def reader_for(number_format: str, *, from_1904: bool) -> Callable[[str], str]:
    code = DECORATION.sub("", number_format[:255].lower()).partition(";")[0]
    if "[" in code:
        return _duration
    has_clock = "h" in code or "s" in code
    if "d" in code or "y" in code or ("m" in code and not has_clock):
        return partial(_moment, from_1904=from_1904, has_clock=has_clock)
    if has_clock:
        return _duration
    if "%" in code:
        return lambda stored: plain(repr(float(stored) * 100)) + "%"
    if re.fullmatch("00+", code):
        return partial(_padded, digits=len(code))
    return plain


def plain(stored: str) -> str:
    if stored.isdigit():
        return stored
    # Excel stores 17 digits and shows 15, which hides the noise of binary fractions.
    shown = f"{float(stored):.15g}"
    return f"{Decimal(shown):f}" if "e" in shown else shown


def _padded(stored: str, digits: int) -> str:
    shown = plain(stored)
    return shown.zfill(digits) if shown.isdigit() else shown


def _moment(stored: str, *, from_1904: bool, has_clock: bool) -> str:
    days = float(stored)
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if days < 60 else 30)
    try:
        moment = epoch + timedelta(milliseconds=round(days * DAY_MS))
    except OverflowError:
        return plain(stored)
    if not has_clock and moment.time() == epoch.time():
        return moment.date().isoformat()
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


def _duration(stored: str) -> str:
    days = float(stored)
    if not abs(days) < 1e9:
        return plain(stored)
    seconds, milliseconds = divmod(round(abs(days) * DAY_MS), 1000)
    clock = f"{'-' if days < 0 else ''}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}.{milliseconds:03}" if milliseconds else clock
