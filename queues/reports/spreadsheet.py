"""Tables for spreadsheets, written as a stream. Users' text stays text and never becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal

from queues.limits import KIB
from queues.reports.workbook import Cell, xlsx_chunks

Format = Literal["csv", "xlsx"]
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

CHUNK = 64 * KIB

FORMULA_START = r"[\t\r]|\s*[-=+@＝＋－＠]"
# What looks escaped already is escaped once more, so that `unescape_cell` is an exact inverse.
ESCAPED = re.compile(rf"'+(?:{FORMULA_START}|\d)")
RISKY = re.compile(rf"(?!-\d+(?:[.,]\d+)?\Z)(?:{FORMULA_START})|{ESCAPED.pattern}")
# Leading zeros, long numbers, exponents and dates, which a spreadsheet rewrites when it opens a CSV file.
FRAGILE = re.compile(r"-?(?:0\d+|\d{12,}|\d+[eE][-+]?\d+|\d+[-/:.]\d+[-/:.][\d\s:.T]+|\d+[-/:]\d+)\Z")


def escape_cell(text: str, *, for_editing: bool = False) -> str:
    return "'" + text if RISKY.match(text) or (for_editing and FRAGILE.match(text)) else text


def unescape_cell(text: str) -> str:
    """The original text of a cell in a CSV file that `csv_chunks` wrote."""
    return text[1:] if ESCAPED.match(text) else text


def chunks(
    form: Format,
    header: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    *,
    title: str = "Rows",
    for_editing: bool = False,
) -> Iterator[bytes]:
    if form == "xlsx":
        return xlsx_chunks(header, rows, title=title)
    return csv_chunks(header, rows, for_editing=for_editing)


def csv_chunks(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], *, for_editing: bool = False
) -> Iterator[bytes]:
    """UTF-8 with the mark that Excel needs. `for_editing` also shields cells such as 007 from it."""
    buffer = io.StringIO()
    buffer.write("\ufeff")
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow([escape_cell(c, for_editing=for_editing) if isinstance(c, str) else c for c in row])
        if buffer.tell() >= CHUNK:
            yield _drain(buffer)
    yield _drain(buffer)


def _drain(buffer: io.StringIO) -> bytes:
    text = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return text.encode(errors="backslashreplace")
