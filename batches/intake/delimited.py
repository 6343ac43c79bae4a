"""CSV and its relatives, as records."""

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import IO

from batches.intake.encoding import detect_encoding
from batches.intake.header import TITLE_ROWS, find_header, sample_of, width
from batches.intake.options import DELIMITERS, ENCODINGS, ReadOptions, delimiter_named, encoding_named
from batches.intake.rows import Record, fault
from queues import limits
from queues.errors import Invalid, TooLarge
from queues.limits import MIB

SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
SPACED_QUOTES = re.compile(r'"[^"]*"(?:[,;|] +"[^"]*")++\s*')
CODE_FENCE = "```"
LINE_END = re.compile(r"\r\n?|\n")

csv.field_size_limit(limits.ROW_CHARS)


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the caller's file open when this wrapper is collected."""


class DelimitedText:
    def __init__(self, file: IO[bytes], options: ReadOptions) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        self.position = 0
        self.encoding = encoding_named(options.encoding or detect_encoding(file))
        with closing(self._lines()) as lines:
            first = next(lines, "")
        declared = SEP_LINE.fullmatch(first)
        self.fenced = first.startswith(CODE_FENCE)
        self._first_line = options.header_row or (2 if declared else 1)
        self._header_is_first = options.header_row is not None
        named = options.delimiter or (declared[1] if declared else None)
        self._spaced = self._has_spaces_before_quotes()
        self.delimiter = delimiter_named(named) if named else self._detect_delimiter()

    def records(self) -> Generator[Record, None, None]:
        return self._split(self.delimiter)

    def _has_spaces_before_quotes(self) -> bool:
        """In `"a", "b"` the spaces stand outside the cells. Anywhere else they belong to them."""
        with closing(self._lines()) as lines:
            first_quoted = next((line for line in islice(lines, TITLE_ROWS) if '"' in line), "")
        return bool(SPACED_QUOTES.fullmatch(first_quoted))

    def _lines(self) -> Generator[str, None, None]:
        self._file.seek(0)
        text = _BorrowedText(self._file, self.encoding, newline="")
        count = 0
        try:
            for count, line in enumerate(iter(partial(text.readline, limits.ROW_CHARS + 2), ""), 1):
                if count & 255 == 1:
                    self.position = self._file.tell()
                yield line if count > 1 else line.removeprefix("\ufeff")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                count += len(LINE_END.findall(error.object[: error.start].decode(self.encoding, "replace")))
            name = ENCODINGS.get(self.encoding, self.encoding)
            cause = f"The text is not valid {name}. Choose the file's encoding, or save it as UTF-8."
            raise fault(count + 1, cause) from None

    def _split(self, delimiter: str) -> Generator[Record, None, None]:
        start = self._first_line
        row_chars = 0

        def bounded(lines: Iterator[str]) -> Iterator[str]:
            nonlocal row_chars
            for line in islice(lines, self._first_line - 1, None):
                row_chars += len(line)
                if row_chars > limits.ROW_CHARS:
                    cause = (
                        f"The row is longer than {limits.ROW_CHARS // MIB} MiB. Look for an unclosed quote."
                    )
                    raise fault(start, cause, TooLarge)
                yield line

        with closing(self._lines()) as lines:
            reader = csv.reader(
                bounded(lines), delimiter=delimiter, skipinitialspace=self._spaced, strict=True
            )
            try:
                for cells in reader:
                    yield start, cells
                    start = self._first_line + reader.line_num
                    row_chars = 0
            except csv.Error as error:
                raise fault(start, _quote_fault(error, self._first_line + reader.line_num - 1)) from None

    def _detect_delimiter(self) -> str:
        fits = {delimiter: self._fit(delimiter) for delimiter in DELIMITERS}
        best, second, *_ = sorted(fits, key=fits.__getitem__, reverse=True)
        if fits[best] and fits[best] == fits[second]:
            names = f"{DELIMITERS[best]} and {DELIMITERS[second].lower()}"
            raise Invalid(f"{names} split the file equally well. Choose the delimiter.", field="delimiter")
        return best

    def _fit(self, delimiter: str) -> tuple[float, ...]:
        """How well a delimiter makes a table: even rows first, then few titles, then many columns."""
        sample: list[Record] = []
        with closing(self._split(delimiter)) as records, suppress(Invalid, TooLarge):
            sample.extend(sample_of(records))
        if not sample:
            return ()
        titles = 0 if self._header_is_first else find_header(sample)
        header, *body = (cells for _, cells in sample[titles:])
        if len(header) == 1 or (body and all(len(cells) == 1 for cells in body)):
            return ()
        columns = width(header)
        even = sum(width(cells) <= columns <= len(cells) for cells in body)
        return even / max(len(body), 1), -titles, columns


def _quote_fault(error: csv.Error, line: int) -> str:
    if "end of data" in str(error):
        return "An unclosed quote opens in this row and runs to the end of the file."
    return (
        f"A quoted cell is unclosed, or has text after its closing quote on line {line}. "
        'Inside quotes, write a quote twice ("").'
    )
