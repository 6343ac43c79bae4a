import io
from collections.abc import Generator
from contextlib import closing
from itertools import dropwhile
from typing import IO, Literal

from batches.intake.delimited import CODE_FENCE, DelimitedText
from batches.intake.header import find_header, name_columns, refuse_doubtful_title, sample_of, width
from batches.intake.options import ReadOptions
from batches.intake.rows import Problem, Record, Row, fault, quoted
from batches.intake.xlsx.sheet import Sheet
from queues import limits
from queues.errors import Invalid, TooLarge

OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel file (.xls) or a workbook with a password",
    b"%pdf-": "a PDF",
    b"\x1f\x8b": "a gzip archive",
    b"\x89png": "an image",
    b"\xff\xd8\xff": "an image",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
}
DOS_END_OF_FILE = "\x1a"
TOTALS = {
    spell(label) + colon
    for label in ("total", "totals", "subtotal", "grand total")
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for colon in ("", ":")
}


class Table:
    """A file's header and rows. It borrows the file, so only one pass runs at a time."""

    def __init__(self, source: DelimitedText | Sheet, header_row: int | None) -> None:
        self._source = source
        with closing(source.records()) as records:
            sample = list(sample_of(dropwhile(lambda record: record[0] < (header_row or 1), records)))
        if header_row and (not sample or sample[0][0] != header_row):
            raise Invalid(f"Line {header_row} is empty, so it can't be the header row.", field="headerRow")
        if not sample:
            raise Invalid("The file is empty.")
        index = 0 if header_row else find_header(sample)
        self.header_row = sample[index][0]

        self.format: Literal["csv", "xlsx"]
        if isinstance(source, Sheet):
            self.format, self.sheets = "xlsx", source.names
            self.options = ReadOptions(header_row=self.header_row, sheet=source.name)
        else:
            refuse_doubtful_title(sample, index)
            self.format, self.sheets = "csv", []
            self.options = ReadOptions(
                header_row=self.header_row, encoding=source.encoding, delimiter=source.delimiter
            )

        positions = name_columns(sample[index], sample[index + 1 :])
        self.headers = list(positions)
        self._positions = list(positions.values())
        self._named = set(self._positions)
        if len(sample) == index + 1:
            raise fault(self.header_row, "The file has a header but no rows.")
        usual = [cells for _, cells in sample[index + 1 :] if TOTALS.isdisjoint(cells)]
        self._always_filled = [
            column
            for column, at in enumerate(self._positions)
            if usual and all(at < len(cells) and cells[at].strip() for cells in usual)
        ]

    @property
    def size(self) -> int:
        """The bytes that one pass reads. For a workbook that is the unpacked size of the sheet."""
        return self._source.size

    @property
    def progress(self) -> float:
        """How far the current pass has come, from 0 to 1."""
        return self._source.position / self.size

    def rows(self) -> Generator[Row | Problem, None, None]:
        """Every row below the header that isn't blank, from the start at each call."""
        headers, header_row = self.headers, self.header_row
        plain_length = len(headers) if self._positions[-1] == len(headers) - 1 else None
        fenced = isinstance(self._source, DelimitedText) and self._source.fenced
        blank = {"", DOS_END_OF_FILE, CODE_FENCE} if fenced else {"", DOS_END_OF_FILE}
        suspects = {headers[0], "\ufeff" + headers[0], *TOTALS}
        count = 0
        with closing(self._source.records()) as records:
            for line, cells in records:
                text = "".join(cells)
                if line <= header_row or text in blank or text.isspace():
                    continue
                count += 1
                if count > limits.FILE_ROWS:
                    raise fault(line, f"The file has more than {limits.FILE_ROWS:,} rows.", TooLarge)
                if len(cells) == plain_length and "\0" not in text and cells[0].strip() not in suspects:
                    yield Row(line, cells)
                else:
                    yield self._examine((line, cells))
        self._source.position = self.size

    def _examine(self, record: Record) -> Row | Problem:
        line, found = record
        length = len(found)
        cells = [found[position] if position < length else "" for position in self._positions]
        stray = [at for at, cell in enumerate(found) if at not in self._named and cell.strip()]
        if stray:
            return Problem(line, self._stray_cause(found, stray[0]), cells + [found[at] for at in stray])
        if "\0" in "".join(cells):
            header = next(name for name, cell in zip(self.headers, cells, strict=True) if "\0" in cell)
            return Problem(line, f"The cell under {quoted(header)} holds a NUL character.", cells)
        if len(cells) > 1 and self._repeats_header(cells):
            return Problem(line, "The header is repeated here, as when two files are joined.", cells)
        if cells[0].strip() in TOTALS and any(not cells[at].strip() for at in self._always_filled):
            return Problem(
                line, f"{quoted(cells[0])} looks like a sum of the rows above. Remove the row.", cells
            )
        return Row(line, cells)

    def _repeats_header(self, cells: list[str]) -> bool:
        return [cell.lstrip("\ufeff").strip() for cell in cells] == self.headers

    def _stray_cause(self, cells: list[str], position: int) -> str:
        header_width = self._positions[-1] + 1
        if position < header_width:
            return (
                f"Column {position + 1} holds {quoted(cells[position])} but has no header on line "
                f"{self.header_row}. Name the column, or choose another header row."
            )
        quoting = ", quote cells that hold the delimiter" if self.format == "csv" else ""
        return (
            f"The row has {width(cells)} cells, but the header on line {self.header_row} has {header_width}. "
            f"Name every column{quoting}, or choose another header row."
        )


def require_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"The file is larger than {limits.FILE_BYTES // limits.MIB:,} MiB.")


def open_table(file: IO[bytes], options: ReadOptions | None = None) -> Table:
    """Read a seekable file's layout. Its content tells its format; its name plays no part."""
    options = options or ReadOptions()
    require_size(file.seek(0, io.SEEK_END))
    file.seek(0)
    start = file.read(64)
    if start.startswith(b"PK\x03\x04"):
        sheet = Sheet(file, options.sheet)
        try:
            return Table(sheet, options.header_row)
        except Invalid as error:
            error.details["sheets"] = sheet.names
            raise
    for signature, kind in OTHER_FORMATS.items():
        if start.lstrip().lower().startswith(signature):
            raise Invalid(f"The file is {kind}. Save its table as CSV or as a plain XLSX workbook.")
    return Table(DelimitedText(file, options), options.header_row)
