"""Which row is the header, and what its columns are called."""

import re
from collections.abc import Iterable, Iterator
from statistics import multimode

from batches.intake.rows import Record, fault, quoted
from queues import limits
from queues.errors import TooLarge
from queues.limits import MIB

SAMPLE_ROWS = 200
TITLE_ROWS = 30
# A number, date, address or link. A year alone can be a column's name.
VALUE = re.compile(r"(?!(?:19|20)\d\d$)[-+$€£]?\d[\d\s.,:/%T-]*|\S+@\S+\.\w+|https?://\S+")


def sample_of(records: Iterable[Record]) -> Iterator[Record]:
    """The first rows that aren't blank."""
    rows = size = 0
    for record in records:
        if width(record[1]):
            yield record
            rows += 1
            size += len(record[1]) + sum(map(len, record[1]))
            if rows == SAMPLE_ROWS or (size > MIB and rows > 2):
                return


def width(cells: list[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def find_header(sample: list[Record]) -> int:
    """The header's place in the sample: the first row, unless what stands above another is a title."""
    widths = [width(cells) for _, cells in sample]
    usual = max(multimode(widths[len(widths) // 2 :]))
    if usual == 1:
        return int(_has_title_above_empty_columns(sample))
    titles = 0
    for index, (line, cells) in enumerate(sample[:-1][:TITLE_ROWS]):
        if index and widths[index] > max(widths[:index]) and not _has_values(cells):
            set_apart = line > sample[index - 1][0] + 1 and widths[index] >= usual
            if (titles == index and _filled(cells) > 1 and not _is_title(cells, usual)) or set_apart:
                return index
        if _is_title(cells, usual):
            titles += 1
        elif _filled(cells) > 2:
            break
    return 0


def refuse_doubtful_title(sample: list[Record], index: int) -> None:
    """One column whose cells hold the delimiter looks just like a title above several columns."""
    (first_line, first), (line, header) = sample[0], sample[index]
    if index != 1 or len(first) > 1 or line > first_line + 1:
        return
    reads_as_a_name = " " not in first[0].strip() or _is_prose(header)
    if reads_as_a_name and not any(_has_values(cells) for _, cells in sample[2:]):
        raise fault(
            first_line,
            f"{quoted(first[0])} could be a title or the header of a single column. For a title, set the "
            f"header row to {line}. For a header, set it to {first_line} and pick a delimiter that the "
            "cells don't hold.",
        )


def name_columns(header: Record, body: list[Record]) -> dict[str, int]:
    """Each column's name and position. A column without a name is left out."""
    line, cells = header
    if width(cells) > limits.FILE_COLUMNS:
        raise fault(line, f"The header has more than {limits.FILE_COLUMNS:,} columns.", TooLarge)
    names = [cell.strip() for cell in cells[: width(cells)]]
    # Data frames are saved with their row labels in a nameless first column.
    if not names[0] and any(row[0].strip() for _, row in body):
        names[0] = "Column 1"
    positions: dict[str, int] = {}
    for position, name in enumerate(names):
        if "\0" in name:
            raise fault(line, "The header holds a NUL character. Check the encoding, and that this is text.")
        if name in positions:
            raise fault(
                line,
                f"The header {quoted(name)} is repeated, in columns {positions[name] + 1} and "
                f"{position + 1}. Rename one, or choose another header row.",
            )
        if name:
            positions[name] = position
    return positions


def _has_title_above_empty_columns(sample: list[Record]) -> bool:
    """Rows that fill only their first cell still show their columns by their delimiters."""
    if len(sample) < 3:
        return False
    (title_line, title), (line, header), *body = sample
    set_apart = line > title_line + 1 and _filled(title) == 1 < _filled(header)
    return set_apart and not _has_values(header) and all(len(cells) >= width(header) for _, cells in body)


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _has_values(cells: list[str]) -> bool:
    return any(len(cell) < 200 and VALUE.fullmatch(cell.strip()) for cell in cells)


def _is_prose(cells: list[str]) -> bool:
    return all(cell.startswith(" ") for cell in cells[1 : width(cells)])


def _is_title(cells: list[str], usual_width: int) -> bool:
    return _filled(cells) == 1 or (width(cells) < usual_width and _is_prose(cells))
