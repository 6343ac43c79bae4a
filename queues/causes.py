"""Failures with one cause have one message, once the ids and numbers in it are folded."""

import hashlib
import re

VARYING = re.compile(
    r"""(?<!\w)"[^"]*"|(?<!\w)'[^']*'(?!\w)|“[^”]*”|[\w.+-]+@[\w.-]+|(?<![\w-])[\w-]*\d(?:[\w.,:/-]*\w)?"""
)
# A status, or the name of a column, tells causes apart.
TELLING = re.compile(r"^The column “[^”]*”|^.{0,40}?\bHTTP \d{3}\b")
# A list of values is one value, however long it is.
SEVERAL = re.compile(r"…(?:[,;]? …)+")
JSON_TEXT = re.compile(r'"([^"]*)"')


def fold(message: str) -> str:
    text = " ".join(message[:400].split())
    telling = TELLING.match(text)
    kept = telling.group() if telling else ""
    rest = text[len(kept) :]
    if "{" in rest:
        # In a JSON reply the quoted text is the cause, not a value to fold.
        rest = JSON_TEXT.sub(r"\1", rest)
    return (kept + SEVERAL.sub("…", VARYING.sub("…", rest)))[:200]


def digest(kind: str, message: str) -> int:
    """Names a cause in 48 bits, which JavaScript reads exactly."""
    return int.from_bytes(hashlib.blake2b(f"{kind}:{fold(message)}".encode(), digest_size=6).digest())
