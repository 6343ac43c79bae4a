from typing import NamedTuple

from queues.errors import Invalid, TooLarge

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells as the file has them."""


class Row(NamedTuple):
    """One cell for each header."""

    line: int
    cells: list[str]


class Problem(NamedTuple):
    """A row that can't become an item. The rest of the file is still readable."""

    line: int
    cause: str
    cells: list[str]

    @property
    def message(self) -> str:
        return f"Line {self.line}: {self.cause}"


def fault(line: int, cause: str, kind: type[Invalid | TooLarge] = Invalid) -> Invalid | TooLarge:
    """The error for something that spoils the whole file."""
    return kind(f"Line {line}: {cause}", line=line, cause=cause)


def quoted(text: str) -> str:
    """A user's text, short and printable enough for a message."""
    shown = text if len(text) <= 60 else text[:60] + "…"
    return "“" + "".join(char if char.isprintable() else repr(char)[1:-1] for char in shown) + "”"
