"""Tables for spreadsheets, written as a stream. Users' text stays text and never becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Literal

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from queues.errors import TooLarge
from queues.limits import KIB

Format = Literal["csv", "xlsx"]
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

CHUNK = 64 * KIB
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_UNITS = 32_767
PART_CHARS = 16_000
LONG_CELLS = "Long cells"

FORMULA_START = r"[\t\r]|\s*[-=+@＝＋－＠]"
# What looks escaped already is escaped once more, so that `unescape_cell` is an exact inverse.
ESCAPED = re.compile(rf"'+(?:{FORMULA_START}|\d)")
RISKY = re.compile(rf"(?!-\d+(?:[.,]\d+)?\Z)(?:{FORMULA_START})|{ESCAPED.pattern}")
# Leading zeros, long numbers, exponents and dates, which a spreadsheet rewrites when it opens a CSV file.
FRAGILE = re.compile(r"-?(?:0\d+|\d{12,}|\d+[eE][-+]?\d+|\d+[-/:.]\d+[-/:.][\d\s:.T]+|\d+[-/:]\d+)\Z")

Cell = str | int | float | None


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


def xlsx_chunks(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], *, title: str = "Rows"
) -> Iterator[bytes]:
    """A workbook, built on disk before its first byte is sent."""
    if len(header) > SHEET_COLUMNS:
        raise TooLarge(f"A workbook holds at most {SHEET_COLUMNS:,} columns. Download CSV instead.")
    return _build_workbook(header, rows, title)


def _drain(buffer: io.StringIO) -> bytes:
    text = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return text.encode(errors="backslashreplace")


def _build_workbook(header: Sequence[str], rows: Iterable[Sequence[Cell]], title: str) -> Iterator[bytes]:
    with TemporaryDirectory() as folder, TemporaryFile() as file:
        workbook = Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheets = _Sheets(workbook, title, header)
        for row in rows:
            sheets.append(row)
        workbook.close()
        file.seek(0)
        while chunk := file.read(CHUNK):
            yield chunk


class _Sheets:
    """Rows past a sheet's end go on in a new sheet, and text past a cell's end in "Long cells"."""

    def __init__(self, workbook: Workbook, title: str, header: Sequence[str]) -> None:
        self._workbook, self._title, self._header = workbook, title, header
        self._text = workbook.add_format({"num_format": "@"})
        self._bold = workbook.add_format({"num_format": "@", "bold": True})
        self._long_cells: _Sheets | None = None
        self._count = 0
        self._add_sheet()

    def append(self, row: Sequence[Cell]) -> None:
        if self._row == SHEET_ROWS:
            self._add_sheet()
        for column, cell in enumerate(row):
            if isinstance(cell, int | float):
                self._sheet.write_number(self._row, column, cell)
            elif cell:
                self._write_text(column, cell)
        self._row += 1

    def _add_sheet(self) -> None:
        self._count += 1
        name = self._title if self._count == 1 else f"{self._title} {self._count}"
        self._sheet: Worksheet = self._workbook.add_worksheet(name)
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, max(len(self._header) - 1, 0), 18, self._text)
        self._row: int = 0
        self.append(self._header)

    def _write_text(self, column: int, text: str) -> None:
        if not text.isascii():
            text = text.encode(errors="backslashreplace").decode()
        if len(text) > PART_CHARS and len(text.encode("utf-16-le")) // 2 > CELL_UNITS:
            text = self._move_to_long_cells(column, text)
        style = self._text if self._row else self._bold
        # XlsxWriter takes a string of this shape for ready-made XML, and would write it unescaped.
        if text.startswith("<r>") and text.endswith("</r>"):
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:], style)
        else:
            self._sheet.write_string(self._row, column, text, style)

    def _move_to_long_cells(self, column: int, text: str) -> str:
        if self._long_cells is None:
            self._long_cells = _Sheets(self._workbook, LONG_CELLS, ["Sheet", "Cell", "Part", "Text"])
        address = xl_rowcol_to_cell(self._row, column)
        for part, start in enumerate(range(0, len(text), PART_CHARS), 1):
            self._long_cells.append([self._sheet.name, address, part, text[start : start + PART_CHARS]])
        return f"{text[:PART_CHARS]}… [cut: the whole text is in the sheet “{LONG_CELLS}”]"
