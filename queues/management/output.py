"""A command's answer, as a table for people or as JSON for scripts."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django_typer.management import TyperCommand
from pydantic_core import to_jsonable_python

from queues.management.terminal import aligned

Row = dict[str, Any]

WIDEST_CELL = 60


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


@dataclass(frozen=True)
class Window:
    """The part of a list that is shown."""

    limit: int
    offset: int
    has_more: bool


def cut(rows: Any, limit: int, offset: int) -> tuple[list[Any], Window]:
    """Of a list or a query set."""
    found = list(rows[offset : offset + limit + 1])
    return found[:limit], Window(limit, offset, len(found) > limit)


class AnsweringCommand(TyperCommand):
    suppressed_base_arguments = {
        *("version", "verbosity", "settings", "pythonpath", "traceback"),
        *("show_locals", "hide_locals", "no_color", "force_color", "skip_checks"),
    }

    def show(self, output: Format, code: str, row: Row, *, success: bool = True) -> None:
        if output == Format.JSON:
            self._write_json(code, row, success)
        else:
            self.stdout.write(aligned([[name, _text(value)] for name, value in row.items()]))

    def show_list(
        self,
        output: Format,
        code: str,
        rows: list[Row],
        window: Window | None = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        """A table has the `columns`, or else all. Without a window, these rows are the whole list."""
        window = window or Window(len(rows), 0, has_more=False)
        if output == Format.JSON:
            counts = {"Returned": len(rows), "Limit": window.limit, "Offset": window.offset}
            self._write_json(code, rows, True, Pagination=counts | {"HasMore": window.has_more})
        elif not rows:
            self.stdout.write("Nothing found.")
        else:
            names = list(columns or rows[0])
            self.stdout.write(aligned([names, *([_cell(row[name]) for name in names] for row in rows)]))
            if window.has_more:
                self.stderr.write(f"There are more: add --offset {window.offset + len(rows)}.", str)

    def _write_json(self, code: str, data: Row | list[Row], success: bool, **more: Any) -> None:
        reply = {"Result": "Success" if success else "Failure", "Code": code, "Data": data, **more}
        self.stdout.write(json.dumps(reply, indent=2, default=to_jsonable_python))


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, dict | list | int | float):
        return json.dumps(value, ensure_ascii=False, default=to_jsonable_python)
    return str(to_jsonable_python(value))


def _cell(value: Any) -> str:
    text = _text(value)
    return text if len(text) <= WIDEST_CELL else f"{text[: WIDEST_CELL - 1]}…"
