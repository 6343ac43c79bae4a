"""Whatever happens in a run becomes one Outcome."""

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic_core import from_json, to_json, to_jsonable_python

from queues.limits import ERROR_BYTES, MIB, RESULT_BYTES

CUT_MARK = "… [cut]"
# As a JSON string each byte can take seven, and the start of a cut result must still fit.
CUT_RESULT_BYTES = RESULT_BYTES // 8
# Shorter JSON is neither too deep nor holds too long a number for `from_json`.
ALWAYS_READABLE_BYTES = 256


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


def completed(value: object) -> Outcome:
    """The work is done, so no return value can fail the item."""
    if value is None:
        return Outcome(ending=Ending.COMPLETED)
    try:
        result = _as_json(value)
        if len(result) > RESULT_BYTES:
            return _completed_cut(result[:CUT_RESULT_BYTES].decode(errors="ignore"))
        if len(result) > ALWAYS_READABLE_BYTES:
            from_json(result)
    except Exception:
        result = to_json(_described(value))
    return Outcome(ending=Ending.COMPLETED, result=result)


def _completed_cut(start: str) -> Outcome:
    """Complete with the start of a result that is over the limit."""
    result = {
        "cut": True,
        "message": f"The result is larger than {RESULT_BYTES // MIB} MiB and was cut.",
        "start": storable(start, CUT_RESULT_BYTES),
    }
    return Outcome(ending=Ending.COMPLETED, result=to_json(result))


def completed_output(output: bytes, *, encoding: str = "utf-8") -> Outcome:
    """Complete with a reply or a command's output: its JSON value, or else its text."""
    if len(output) > RESULT_BYTES:
        return _completed_cut(output.decode(encoding, "backslashreplace"))
    text = output.decode(encoding, "backslashreplace").removeprefix("\ufeff").rstrip("\r\n")
    try:
        return completed(from_json(text))
    except (ValueError, TypeError):
        return completed(text or None)


def failed(ending: Ending, message: str, traceback: str = "") -> Outcome:
    return Outcome(
        ending=ending, message=storable(message, ERROR_BYTES), traceback=storable(traceback, ERROR_BYTES)
    )


def storable(text: str, limit: int) -> str:
    """Spell out NUL and lone surrogates, and cut to `limit` bytes of UTF-8, mark included."""
    encoded = _escaped(text[: limit + 1]).encode()
    if len(encoded) <= limit:
        return encoded.decode()
    mark = CUT_MARK.encode()
    return (encoded[: max(limit - len(mark), 0)] + mark)[:limit].decode(errors="ignore")


def _escaped(text: str) -> str:
    return text.replace("\0", "\\u0000").encode(errors="backslashreplace").decode()


def _as_json(value: object) -> bytes:
    if isinstance(value, Iterator):  # `to_json` would read it, and it may never end.
        return to_json(_described(value))
    try:
        result = to_json(value, inf_nan_mode="strings")
        if b"\\u0000" not in result:
            return result
    except ValueError:
        pass
    return to_json(_mended(value), inf_nan_mode="strings")


def _mended(value: object) -> Any:
    """Keep all that is JSON, with its texts escaped, and describe the rest in place."""
    if isinstance(value, str):
        return _escaped(value)
    if isinstance(value, dict):
        return {_escaped(str(key)): _mended(member) for key, member in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_mended(member) for member in value]
    if value is None or isinstance(value, int | float):
        return value
    try:
        return _mended(to_jsonable_python(value))
    except ValueError:
        return _described(value)


def _described(value: object) -> str:
    try:
        shown = reprlib.repr(value)
    except Exception:
        shown = "…"
    return storable(f"Not JSON ({type(value).__name__}): {shown}", ERROR_BYTES)
