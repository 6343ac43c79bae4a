"""Numbers, times and JSON, as the console writes them."""

import json
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

register = template.Library()

NOTHING = "—"
SHOWN_CHARACTERS = 20_000
UNITS = [("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1)]


@register.filter
def thousands(number: float | str | None) -> str:
    if number is None or isinstance(number, str):
        return number or NOTHING
    return f"{round(number, 1):,}".removesuffix(".0")


@register.filter
def duration(milliseconds: float | str | None) -> str:
    """In at most two units: 250ms, 1.5s, 2m 5s, 3d 4h."""
    if milliseconds is None or isinstance(milliseconds, str):
        return NOTHING
    if round(milliseconds) < 1000:
        return f"{round(milliseconds)}ms"
    if milliseconds < 10_000:
        return f"{thousands(milliseconds / 1000)}s"
    seconds = round(milliseconds / 1000)
    parts = []
    for unit, size in [(unit, size) for unit, size in UNITS if size <= seconds][:2]:
        count, seconds = divmod(seconds, size)
        if count:
            parts.append(f"{count:,}{unit}")
    return " ".join(parts)


@register.filter
def exact(time: datetime | None) -> str:
    return f"{timezone.localtime(time):%Y-%m-%d %H:%M:%S %Z}" if time else NOTHING


@register.filter
def when(time: datetime | None) -> str:
    if not time:
        return NOTHING
    seconds = (time - timezone.now()).total_seconds()
    span = next((f"{int(abs(seconds) // size):,}{unit}" for unit, size in UNITS if abs(seconds) >= size), "")
    words = (f"in {span}" if seconds > 0 else f"{span} ago") if span else "now"
    return format_html(
        '<time datetime="{}" title="{}" data-relative>{}</time>', time.isoformat(), exact(time), words
    )


@register.filter
def pretty_json(value: object) -> str:
    text = ""
    for piece in json.JSONEncoder(indent=2, ensure_ascii=False, default=str).iterencode(value):
        text += piece
        if len(text) > SHOWN_CHARACTERS:
            break
    return shortened(text)


@register.filter
def shortened(text: str) -> str:
    # A lone surrogate can't be sent as UTF-8.
    shown = text[:SHOWN_CHARACTERS].encode(errors="backslashreplace").decode()
    return shown if len(text) <= SHOWN_CHARACTERS else f"{shown}\n… cut at {SHOWN_CHARACTERS:,} characters"
