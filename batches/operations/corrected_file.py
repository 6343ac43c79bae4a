"""A corrected copy of a batch's failed rows, as changes to their items."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic_core import to_json

from batches.importing import entries
from batches.intake import Problem, Row, Table, read_row
from batches.intake.rows import quoted
from batches.models import Batch
from batches.reports import results
from queues import limits
from queues.engine import references
from queues.errors import Invalid, TooLarge
from queues.models import Item, State
from queues.models.keys import parse_key
from queues.operations import journal
from queues.portions import portions
from queues.reports import spreadsheet, workbook

ITEMS_A_STEP = 200


class _Seen(NamedTuple):
    """An item as it was downloaded, so that an old file overwrites nobody's newer edit."""

    item_id: int
    nonce: int
    attempt: int
    version: str


@dataclass(slots=True)
class Fix:
    line: int
    item_id: int
    attempt: int
    version: int
    changes: dict[str, Any]
    journaled: dict[str, Any]


class CorrectedFile:
    """Compares the file with the failed items. Refuses it if any row has a problem."""

    def __init__(self, batch: Batch, table: Table) -> None:
        self.batch, self.headers, self.is_csv = batch, batch.headers, table.format == "csv"
        self.mapped = entries.mapped_columns(batch.settings, self.headers, batch.queue)
        self.problems: list[Problem] = []
        self.rows: dict[_Seen, list[Row]] = {}
        self._read(table)
        self.fixes = list(self._compare())
        self._check_references()
        if self.problems:
            raise entries.refusal(sorted(self.problems), "Nothing was changed.")

    def _read(self, table: Table) -> None:
        found = [spreadsheet.unescape_cell(name) if self.is_csv else name for name in table.headers]
        wanted = [results.own_column(results.KEY_COLUMN, self.headers), *self.headers]
        if missing := [name for name in wanted if name not in found]:
            raise Invalid(f"The column {quoted(missing[0])} is missing. Start from this batch's failed rows.")
        if extra := set(found) - {*wanted, results.own_column(results.ERROR_COLUMN, self.headers)}:
            raise Invalid(f"The batch has no column {quoted(min(extra))}. Remove it from the file.")
        key_at, *positions = map(found.index, wanted)
        chars = 0
        for row in table.rows():
            # The rows are held in memory, and a workbook's size says little about its text.
            chars += sum(map(len, row.cells)) + len(row.cells)
            if chars > limits.INLINE_BYTES:
                raise TooLarge(
                    f"A file of corrections is limited to {limits.INLINE_BYTES // 10**6} MB of text, and "
                    f"this one passes that on line {row.line}. Nothing was changed. Send it in parts."
                )
            if isinstance(row, Problem):
                self.problems.append(row)
            elif key := _seen(row.cells[key_at]):
                self.rows.setdefault(key, []).append(Row(row.line, [row.cells[at] for at in positions]))
            else:
                self._blame(row, f"{quoted(row.cells[key_at])} is not an item's key. Rows can't be added.")

    def _compare(self) -> Iterator[Fix]:
        for some in portions(self.rows, ITEMS_A_STEP):
            items = Item.objects.filter(id__among=[key.item_id for key in some]).defer("stored_result")
            by_id = {item.pk: item for item in items}
            for key in some:
                item = by_id.get(key.item_id)
                if item is None or (item.nonce, item.group_id) != (key.nonce, self.batch.group_id):
                    self._blame(self.rows[key][0], "This batch has no item with this key.")
                elif (item.state, item.attempt, str(item.version)) == (
                    State.FAILED,
                    key.attempt,
                    key.version,
                ):
                    yield from self._fix(item, self.rows[key])

    def _fix(self, item: Item, rows: list[Row]) -> Iterator[Fix]:
        before, content, size = item.content, item.content, self.batch.batch_size
        old_rows = results.cells_of(before, self.headers, size)
        if len(rows) != len(old_rows):
            self._blame(
                rows[-1], f"The file has this key {len(rows)} times, and the download {len(old_rows)}."
            )
            return
        changes: dict[str, Any] = {}
        for row, old, stored in zip(rows, old_rows, results.rows_in(content, size), strict=True):
            cells = zip(self.headers, map(self._typed, row.cells, old), old, strict=True)
            edited = {header: new for header, new, was in cells if new != was}
            stored.update(edited)
            changes |= self._mapped_changes(row, edited)
        if content != before:
            changes["content"] = to_json(content)
            if len(changes["content"]) > limits.CONTENT_BYTES:
                self._blame(
                    rows[0], f"The item would be larger than {limits.CONTENT_BYTES // limits.MIB} MiB."
                )
        if changes.get("reference", "") == item.reference:
            del changes["reference"]
        sides = {side: {"content": values} for side, values in journal.changes(before, content).items()}
        yield Fix(
            rows[0].line, item.pk, item.attempt, item.version, changes, {"attempt": item.attempt, **sides}
        )

    def _typed(self, cell: str, original: str) -> str:
        """The text that a cell stands for, without what the download added to it."""
        if cell == spreadsheet.escape_cell(original, for_editing=True):
            return original
        if workbook.is_cut_from(cell, original):
            return original
        return spreadsheet.unescape_cell(cell) if self.is_csv else cell

    def _mapped_changes(self, row: Row, edited: dict[str, str]) -> dict[str, Any]:
        columns = {field: header.strip() for field, header in self.mapped.items() if header.strip() in edited}
        settings = self.batch.settings
        values = read_row(row.line, edited, columns, ZoneInfo(settings.time_zone), settings.date_order)
        if isinstance(values, Problem):
            self.problems.append(values)
            return {}
        new = entries.new_item(values)
        names = {
            "reference": "reference",
            "priority": "priority",
            "dueDate": "due_at",
            "deferDate": "defer_at",
        }
        return {names[field]: getattr(new, names[field]) for field in columns}

    def _check_references(self) -> None:
        renamed = [fix for fix in self.fixes if fix.changes.get("reference")]
        taken = references.taken(self.batch.queue, [fix.changes["reference"] for fix in renamed])
        for fix in renamed if self.batch.queue.enforce_unique_reference else ():
            if (reference := fix.changes["reference"]) in taken:
                self.problems.append(Problem(fix.line, references.duplicate(reference).message, []))
            taken.add(reference)

    def _blame(self, row: Row, cause: str) -> None:
        self.problems.append(Problem(row.line, cause, row.cells))


def _seen(cell: str) -> _Seen | None:
    key, _, version = cell.strip().lstrip("'").partition("/")
    parts = parse_key(key)
    return _Seen(*parts, version) if parts and version else None
