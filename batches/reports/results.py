"""A batch's rows as files: with their outcomes, the failed ones for correction, and those left out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any
from uuid import UUID

from django.db.models import Max, Min
from pydantic_core import to_json

from batches.intake import Problem
from batches.models import Batch
from batches.reports.batches import get_batch
from queues import codec
from queues.access.actor import Actor
from queues.errors import WrongState
from queues.models import Item, ItemGroup, State
from queues.models.item import PAYLOADS
from queues.models.keys import format_key
from queues.reports import spreadsheet
from queues.reports.archives import archived_items
from queues.reports.item_text import payload_portions
from queues.reports.workbook import Cell

Format = spreadsheet.Format

OUTCOME_COLUMNS = ("state", "attempts", "error", "result")
KEY_COLUMN, ERROR_COLUMN = "Item key", "Item error"
IDS_AT_ONCE = 2000
FIELDS = ("pk", "nonce", "version", "state", "attempt", "started_at", *PAYLOADS)


@dataclass(frozen=True)
class Download:
    name: str
    content_type: str
    chunks: Iterator[bytes]


def results(actor: Actor, batch_id: str | UUID, form: Format) -> Download:
    batch = _imported(actor, batch_id)
    headers = batch.headers
    items = archived_items(batch.group, _items(batch.group, State.values))
    rows = (
        [*cells, *outcome]
        for item in items
        for outcome in [_outcome(item)]
        for cells in _cells(item, headers, batch.batch_size)
    )
    header = [*headers, *(own_column(name, headers) for name in OUTCOME_COLUMNS)]
    return _download(batch.name, "results", form, header, rows)


def failed_rows(actor: Actor, batch_id: str | UUID, form: Format) -> Download:
    batch = _imported(actor, batch_id)
    headers = batch.headers
    rows = (
        [f"{format_key(item.pk, item.nonce, item.attempt)}/{item.version}", *cells, _message(item)]
        for item in _items(batch.group, [State.FAILED])
        for cells in _cells(item, headers, batch.batch_size)
    )
    header = [own_column(KEY_COLUMN, headers), *headers, own_column(ERROR_COLUMN, headers)]
    return _download(batch.name, "failed", form, header, rows, for_editing=True)


def skipped(actor: Actor, batch_id: str | UUID) -> Download:
    batch = get_batch(actor, batch_id)
    return problem_list(batch.name, batch.headers, batch.skipped_rows())


def problem_list(name: str, headers: Sequence[str], problems: Iterable[Problem]) -> Download:
    header = [own_column("Line", headers), own_column("Problem", headers), *headers]
    return _download(name, "problems", "csv", header, ([p.line, p.cause, *p.cells] for p in problems))


def own_column(name: str, headers: Sequence[str]) -> str:
    """A name for an added column that none of the file's has."""
    taken = {header.casefold() for header in headers}
    while name.casefold() in taken:
        name += " (run)"
    return name


def rows_in(content: dict[str, Any], batch_size: int) -> list[dict[str, Any]]:
    rows = content.get("rows") if batch_size > 1 else None
    return rows if isinstance(rows, list) and rows and all(isinstance(r, dict) for r in rows) else [content]


def cells_of(content: dict[str, Any], headers: Sequence[str], batch_size: int) -> list[list[str]]:
    return [[_text(row.get(header)) for header in headers] for row in rows_in(content, batch_size)]


def _imported(actor: Actor, batch_id: str | UUID) -> Batch:
    batch = get_batch(actor, batch_id)
    if batch.importing:
        raise WrongState("The batch is still being imported. Its rows can be downloaded once all are in.")
    return batch


def _items(group: ItemGroup, states: Sequence[str]) -> Iterator[Item]:
    """In the file's order. Each range of ids is one query, so no item is missed as its state changes.

    They are named tuples of `FIELDS`: making models of them would take most of a download's time.
    """
    items = Item.objects.filter(group=group, state__in=states)
    first, last = items.aggregate(first=Min("id", default=1), last=Max("id", default=0)).values()
    for start in range(first, last + 1, IDS_AT_ONCE):
        ids = list(items.filter(id__gte=start, id__lt=start + IDS_AT_ONCE).values_list("id", flat=True))
        for some in reversed(list(payload_portions(ids, *PAYLOADS))):
            yield from Item.objects.filter(id__among=some).order_by("id").values_list(*FIELDS, named=True)


def _cells(item: Item, headers: Sequence[str], batch_size: int) -> list[list[str]]:
    return cells_of(codec.decode(item.stored_content), headers, batch_size)


def _outcome(item: Item) -> list[Cell]:
    attempts = item.attempt if item.started_at else item.attempt - 1
    return [item.state, attempts, _message(item), _text(codec.decode(item.stored_result))]


def _message(item: Item) -> str:
    return (codec.decode(item.stored_error) or {}).get("message", "")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else to_json(value).decode()


def _download(
    name: str,
    part: str,
    form: Format,
    header: list[str],
    rows: Iterable[Sequence[Cell]],
    for_editing: bool = False,
) -> Download:
    path = PurePosixPath(name.replace("/", "-"))
    name = f"{path.stem if path.suffix.lower() in ('.csv', '.tsv', '.xlsx') else path.name}-{part}.{form}"
    return Download(
        name, spreadsheet.CONTENT_TYPES[form], spreadsheet.chunks(form, header, rows, for_editing=for_editing)
    )
