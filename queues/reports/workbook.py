"""An XLSX workbook, sent as its rows come.

XlsxWriter keeps a sheet's rows in memory or in plain temporary files until the end, so it writes only the
parts around them.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import from_json, to_json
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from queues.errors import TooLarge
from queues.limits import KIB, MIB
from queues.portions import portions
from queues.scratch import scratch_file

Cell = str | int | float | None
Rows = Iterable[Sequence[Cell]]

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
# A part whose size isn't known beforehand must stay under 2 GiB.
SHEET_BYTES = 1536 * MIB
CELL_UNITS = 32_767
PART_CHARS = 16_000
LONG_CELLS = "Long cells"
CUT_MARK = f"… [cut: the whole text is in the sheet “{LONG_CELLS}”]"

SHEET_START = (
    b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetViews>'
    b'<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" '
    b'state="frozen"/></sheetView></sheetViews>'
    b'<cols><col min="1" max="%d" width="18" style="1" customWidth="1"/></cols><sheetData>'
)
SHEET_END = b"</sheetData></worksheet>"
AS_TEXT = 49  # The built-in number format "@".
TEXT, HEADING = 1, 2
STYLES = {TEXT: {"num_format": AS_TEXT}, HEADING: {"num_format": AS_TEXT, "bold": True}}
# What XML can't hold or would change is written `_x000D_`, and so is the start of what looks like that.
SPECIAL = re.compile(r"[&<>\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def xlsx_chunks(header: Sequence[str], rows: Rows, *, title: str = "Rows") -> Iterator[bytes]:
    """Rows past a sheet's end go on in a new sheet, and text past a cell's end in "Long cells"."""
    if len(header) > SHEET_COLUMNS:
        raise TooLarge(f"A workbook holds at most {SHEET_COLUMNS:,} columns. Download CSV instead.")
    return _chunks(header, rows, title)


def is_cut_from(cell: str, text: str) -> bool:
    return cell == text[:PART_CHARS] + CUT_MARK


def _chunks(header: Sequence[str], rows: Rows, title: str) -> Iterator[bytes]:
    outlet = _Outlet()
    with scratch_file() as long_cells, ZipFile(outlet, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        book = _Book(archive, outlet.take, long_cells)
        yield from book.add_sheets(title, header, rows)
        if long_cells.tell():
            yield from book.add_sheets(LONG_CELLS, ["Sheet", "Cell", "Part", "Text"], book.long_cell_parts())
        book.add_frame()
    yield outlet.take()


class _Outlet(io.RawIOBase):
    """It can't seek, so zipfile never goes back to what has been sent."""

    def __init__(self) -> None:
        self._unsent = bytearray()

    def write(self, data: Any) -> int:
        self._unsent += data
        return len(data)

    def take(self) -> bytes:
        taken, self._unsent = bytes(self._unsent), bytearray()
        return taken


class _Book:
    def __init__(self, archive: ZipFile, take: Callable[[], bytes], long_cells: IO[bytes]) -> None:
        self._archive, self._take, self._long_cells = archive, take, long_cells
        self._names: list[str] = []

    def add_sheets(self, title: str, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
        rows = iter(rows)
        first: list[Sequence[Cell]] = []
        for number in count(1):
            self._names.append(title if number == 1 else f"{title} {number}")
            with self._archive.open(f"xl/worksheets/sheet{len(self._names)}.xml", "w") as part:
                part.write(SHEET_START % max(len(header), 1))
                for some in portions(self._sheet(header, chain(first, rows)), weigh=len, weight=256 * KIB):
                    part.write(b"".join(some))
                    yield self._take()
                part.write(SHEET_END)
            if (following := next(rows, None)) is None:
                return
            first = [following]

    def long_cell_parts(self) -> Rows:
        self._long_cells.seek(0)
        for sheet, address, text in map(from_json, self._long_cells):
            for part, start in enumerate(range(0, len(text), PART_CHARS), 1):
                yield [sheet, address, part, text[start : start + PART_CHARS]]

    def add_frame(self) -> None:
        """Every other part, from an empty workbook with the same sheets."""
        empty = io.BytesIO()
        with Workbook(empty, {"in_memory": True}) as workbook:
            first, *_ = [workbook.add_worksheet(name) for name in self._names]
            # Styles are numbered in the order of their first use.
            for number, style in STYLES.items():
                first.write_blank(0, number, None, workbook.add_format(style))
        with ZipFile(empty) as frame:
            for name in frame.namelist():
                if name not in self._archive.namelist():
                    self._archive.writestr(name, frame.read(name))

    def _sheet(self, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
        """As many rows as fit."""
        letters, size = [xl_col_to_name(column) for column in range(len(header))], 0
        for line, row in enumerate(chain([header], rows), 1):
            style = TEXT if line > 1 else HEADING
            cells = [
                self._text(f"{letter}{line}", cell, style)
                if isinstance(cell, str)
                else f'<c r="{letter}{line}"><v>{cell}</v></c>'
                for letter, cell in zip(letters, row, strict=True)
                if cell or cell == 0
            ]
            written = f'<row r="{line}">{"".join(cells)}</row>'.encode()
            yield written
            size += len(written)
            if line == SHEET_ROWS or size > SHEET_BYTES:
                return

    def _text(self, address: str, text: str, style: int) -> str:
        if not text.isascii():
            text = text.encode(errors="backslashreplace").decode()
        if len(text) > PART_CHARS and len(text.encode("utf-16-le")) // 2 > CELL_UNITS:
            self._long_cells.write(to_json([self._names[-1], address, text]) + b"\n")
            text = text[:PART_CHARS] + CUT_MARK
        text = SPECIAL.sub(_escaped, text)
        return f'<c r="{address}" s="{style}" t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _escaped(match: re.Match[str]) -> str:
    return ENTITIES.get(match[0]) or f"_x{ord(match[0]):04X}_"
