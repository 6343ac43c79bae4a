"""A text file's encoding. Only Unicode and Windows-1252 are taken without asking."""

import re
from functools import partial
from typing import IO

import chardet

from batches.intake.options import ENCODINGS
from batches.intake.rows import quoted
from queues.errors import Invalid
from queues.limits import KIB, MIB

WESTERN = "cp1252"
CANDIDATES = [*ENCODINGS, "utf-8-sig", "utf-32"]
# On a few Western words, chardet often scores another code page up to about this many times higher.
CLEAR_LEAD = 3
# A byte that stands alone, such as € or à, is a word in many code pages and tells nothing.
WORD = re.compile(rb"[@-\xff]{2,}")
WORD_BYTES = bytes(range(ord("@"), 256))


def detect_encoding(file: IO[bytes]) -> str:
    text = _telling_part(file)
    words = [word for word in dict.fromkeys(WORD.findall(text)) if not word.isascii()]
    ranking = chardet.detect_all(
        # Among much plain ASCII all code pages score alike. UTF-16 shows in its NULs, and must stay whole.
        text if b"\0" in text else b"".join(word + b" " for word in words),
        ignore_threshold=True,
        max_bytes=16 * KIB,
        compat_names=False,
        include_encodings=CANDIDATES,
        no_match_encoding=WESTERN,
        empty_input_encoding="utf-8" if text.isascii() else WESTERN,
    )
    best = ranking[0]["encoding"] or "utf-8"
    if best.startswith("utf"):
        return best
    scores = {guess["encoding"]: guess["confidence"] for guess in ranking}
    if scores[best] > CLEAR_LEAD * scores.get(WESTERN, 0):
        _refuse_if_different(words, best)
    return WESTERN


def _telling_part(file: IO[bytes]) -> bytes:
    """A file's first accented letter can come after any amount of plain ASCII."""
    file.seek(0)
    blocks = enumerate(iter(partial(file.read, 64 * KIB), b""))
    file.seek(next((number * 64 * KIB for number, block in blocks if not block.isascii()), 0))
    text = file.read(MIB)
    # Half a UTF-8 character at the end would rule out UTF-8.
    return text.rstrip(WORD_BYTES) if file.read(1) else text


def _refuse_if_different(words: list[bytes], rival: str) -> None:
    for word in words:
        theirs, western = (word.decode(encoding, "replace") for encoding in (rival, WESTERN))
        if theirs != western:
            raise Invalid(
                f"The file's encoding is in doubt: it has {quoted(theirs)} in {ENCODINGS[rival]}, or "
                f"{quoted(western)} in {ENCODINGS[WESTERN]}. Choose the encoding, or save it as UTF-8.",
                field="encoding",
            )
