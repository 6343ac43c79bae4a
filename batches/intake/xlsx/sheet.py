"""One sheet of a workbook, as records."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import IO

from xlsxwriter.utility import xl_col_to_name

from batches.intake.header import sample_of, width
from batches.intake.rows import Record, fault, quoted
from batches.intake.xlsx import numbers
from batches.intake.xlsx.package import Attributes, Package, refusing_damage
from batches.intake.xlsx.text import SharedStrings, TextCollector
from queues import limits
from queues.errors import Invalid, TooLarge

POSITIONS = {xl_col_to_name(position): position for position in range(limits.FILE_COLUMNS)}

NumberReaders = dict[str, Callable[[str], str]]


class Sheet:
    """The sheet with that name, or else the first visible one that holds a table."""

    def __init__(self, file: IO[bytes], name: str | None) -> None:
        with refusing_damage():
            self._package = package = Package(file)
            book = dict(package.links("").values())["officeDocument"]
            links = package.links(book)
            parts = dict(links.values())
            elements = package.elements(book, "workbookPr", "sheet")
            from_1904 = any(element.get("date1904") in ("1", "true") for _, element in elements)
            sheets = [e for tag, e in elements if tag == "sheet" and links[e["id"]][0] == "worksheet"]
            self._parts = {sheet["name"]: links[sheet["id"]][1] for sheet in sheets}
            self.names = list(self._parts)
            if name and name not in self.names:
                known = ", ".join(map(quoted, self.names))
                raise self._wrong_sheet(f"No sheet is called {quoted(name)}. The workbook has {known}.")
            self._numbers = _number_readers(package, parts["styles"], from_1904) if "styles" in parts else {}
            self._strings = SharedStrings(package, parts.get("sharedStrings"))
            visible = (sheet["name"] for sheet in sheets if sheet.get("state", "visible") == "visible")
            self.name = name or self._choose(visible)
            self.size = package.size(self._parts[self.name])
            self.position = 0

    def records(self) -> Generator[Record, None, None]:
        return self._read(self.name)

    def _choose(self, visible: Iterable[str]) -> str:
        first = None
        for name in visible:
            with closing(self._read(name)) as records:
                sample = list(sample_of(records))
            if sum(width(cells) > 1 for _, cells in sample) > 1:
                if first is None:
                    return name
                raise self._wrong_sheet(
                    f"{quoted(first)} could be a cover for {quoted(name)}. Choose the sheet."
                )
            first = first or (name if sample else None)
        return first or self.names[0]

    def _wrong_sheet(self, message: str) -> Invalid:
        return Invalid(message, field="sheet", sheets=self.names)

    def _read(self, name: str) -> Generator[Record, None, None]:
        rows = _RowCollector(self._strings, self._numbers)
        with refusing_damage():
            for position in self._package.parse(self._parts[name], rows.start, rows.end, rows.characters):
                self.position = position
                for line, found in rows.take():
                    yield line, rows.spell_out(line, found)


class _RowCollector(TextCollector):
    """Shared strings stay numbers until their row is handed over: a few bytes can name a long one."""

    def __init__(self, strings: SharedStrings, number_readers: NumberReaders) -> None:
        super().__init__()
        self._strings = strings
        self._numbers = number_readers
        self._finished: list[tuple[int, dict[int, str | int]]] = []
        self._row: dict[int, str | int] = {}
        self._cell: Attributes = {}
        self._line = 0
        self._column = -1
        self._has_formula = False
        self._row_chars = self._sheet_chars = 0

    def take(self) -> list[tuple[int, dict[int, str | int]]]:
        finished, self._finished = self._finished, []
        return finished

    def spell_out(self, line: int, found: dict[int, str | int]) -> list[str]:
        cells = [""] * (max(found) + 1)
        chars = len(cells)
        for position, value in found.items():
            cells[position] = text = self._strings[value] if isinstance(value, int) else value
            chars += len(text)
            if chars > limits.ROW_CHARS:
                raise _long_row(line)
        self._sheet_chars += chars
        if self._sheet_chars > limits.FILE_BYTES:
            raise fault(line, f"The sheet's text passes {limits.FILE_BYTES // limits.MIB:,} MiB.", TooLarge)
        return cells

    def start(self, tag: str, attributes: Attributes) -> None:
        tag = self.local[tag]
        if tag == "c":
            self._cell, self.text = attributes, ""
            self.phonetic = self._has_formula = False
            address = attributes.get("r")
            self._column = POSITIONS[address.rstrip("0123456789")] if address else self._column + 1
        elif tag == "v" or tag == "t":
            self.inside = not self.phonetic
        elif tag == "row":
            self._line = int(attributes.get("r", self._line + 1))
            self._row, self._column, self._row_chars = {}, -1, 0
        elif tag == "f":
            self._has_formula = True
        elif tag == "rPh":
            self.phonetic = True

    def end(self, tag: str) -> None:
        self.inside = False
        tag = self.local[tag]
        if tag == "c":
            if self.text:
                self._row[self._column] = self._value()
                self._row_chars += len(self.text)
                if self._row_chars > limits.ROW_CHARS or self._column >= limits.FILE_COLUMNS:
                    raise _long_row(self._line)
            elif self._has_formula and self._cell.get("t") != "str":
                raise fault(
                    self._line,
                    f"The formula in column {xl_col_to_name(self._column)} has no saved result. "
                    "Open the workbook in a spreadsheet program and save it again.",
                )
        elif tag == "row" and self._row:
            self._finished.append((self._line, self._row))

    def _value(self) -> str | int:
        kind = self._cell.get("t", "n")
        if kind == "s":
            return int(self.text)
        if kind == "n":
            return self._numbers.get(self._cell.get("s", "0"), numbers.plain)(self.text)
        if kind == "b":
            return "TRUE" if self.text in ("1", "true") else "FALSE"
        return self.unescaped()


def _long_row(line: int) -> Exception:
    return fault(
        line,
        f"The row passes {limits.ROW_CHARS // limits.MIB} MiB or {limits.FILE_COLUMNS:,} columns.",
        TooLarge,
    )


def _number_readers(package: Package, part: str, from_1904: bool) -> NumberReaders:
    """How to read a number in each of the workbook's cell styles."""
    elements = package.elements(part, "numFmt", "cellXfs", "xf")
    tags = [tag for tag, _ in elements]
    first = tags.index("cellXfs") if "cellXfs" in tags else len(tags)
    custom = {int(e["numFmtId"]): e["formatCode"] for tag, e in elements[:first] if tag == "numFmt"}
    codes = numbers.BUILT_IN_FORMATS | custom
    readers = {key: numbers.reader_for(code, from_1904=from_1904) for key, code in codes.items()}
    styles = [int(element.get("numFmtId", 0)) for tag, element in elements[first:] if tag == "xf"]
    return {str(index): readers[key] for index, key in enumerate(styles) if key in readers}
