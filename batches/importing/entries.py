"""A table as entries for a queue: item values and problems, in pieces of one transaction's size."""

from collections.abc import Iterable, Iterator, Sequence
from zoneinfo import ZoneInfo

from batches.inputs import BatchSettings
from batches.intake import ItemValues, Problem, Table, read_items
from queues.engine import references, staging
from queues.engine.insert import NewItem
from queues.engine.ledger import STEP
from queues.errors import Invalid
from queues.inputs.items import PRIORITIES
from queues.models import Queue
from queues.portions import portions

Entry = ItemValues | Problem

PROBLEMS_LISTED = 100
PROBLEMS_IN_MESSAGE = 3


def mapped_columns(settings: BatchSettings, headers: Sequence[str], queue: Queue) -> dict[str, str]:
    columns = {str(field): header for field, header in settings.columns.items()}
    if queue.enforce_unique_reference and settings.batch_size == 1:
        for header in headers:
            if header.casefold() == "reference":
                columns.setdefault("reference", header)
    return columns


def read(
    table: Table, settings: BatchSettings, queue: Queue, *, stop_at_problem: bool = False
) -> Iterator[Entry]:
    return read_items(
        table,
        mapped_columns(settings, table.headers, queue),
        zone=ZoneInfo(settings.time_zone),
        date_order=settings.date_order,
        batch_size=settings.batch_size,
        stop_at_problem=stop_at_problem,
    )


def in_pieces(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    return portions(entries, STEP, weigh=_size, weight=staging.CHUNK_BYTES)


def new_item(values: ItemValues, trigger_id: int | None = None) -> NewItem:
    return NewItem(
        content=values.content_json,
        trigger_id=trigger_id,
        reference=values.reference,
        priority=PRIORITIES[values.priority],
        due_at=values.due_date,
        defer_at=values.defer_date,
        line=values.line,
    )


def with_duplicates(queue: Queue, piece: list[Entry]) -> list[Entry]:
    """The piece, with a problem in place of each row whose reference the queue refuses."""
    if not queue.enforce_unique_reference:
        return piece
    rows = [entry for entry in piece if isinstance(entry, ItemValues)]
    refused = {rows[at].line for at in staging.duplicates(queue, [new_item(row) for row in rows])}
    return [duplicate(e) if isinstance(e, ItemValues) and e.line in refused else e for e in piece]


def duplicate(row: ItemValues) -> Problem:
    return Problem(row.line, references.duplicate(row.reference or "").message, list(row.content.values()))


def refusal(problems: Sequence[Problem], outcome: str) -> Invalid:
    message = " ".join([outcome, *(problem.message for problem in problems[:PROBLEMS_IN_MESSAGE])])
    if len(problems) > PROBLEMS_IN_MESSAGE:
        message += " More rows have problems."
    listed = [{"line": problem.line, "cause": problem.cause} for problem in problems[:PROBLEMS_LISTED]]
    return Invalid(message, line=problems[0].line, problems=listed)


def _size(entry: Entry) -> int:
    return sum(map(len, entry.cells)) if isinstance(entry, Problem) else len(entry.content_json)
