"""Every match of a filter as a spreadsheet, read a portion at a time."""

from collections.abc import Iterator
from datetime import datetime

from queues import codec
from queues.access.actor import Actor
from queues.inputs.item_filter import ItemFilter
from queues.models import Item
from queues.models.item import PAYLOADS
from queues.reports import spreadsheet
from queues.reports.item_matches import Matches
from queues.reports.item_text import payload_portions
from queues.reports.items import load_items
from queues.reports.workbook import Cell

Format = spreadsheet.Format
CONTENT_TYPES = spreadsheet.CONTENT_TYPES
HEADER = (
    *("Key", "Reference", "Queue", "Batch", "State", "Priority", "Attempt"),
    *("Created", "Defer date", "Due date", "Started", "Ended"),
    *("Failure kind", "Error", "Reviewer", "Review status", "Content", "Result"),
)


def export_items(actor: Actor, by: ItemFilter, form: Format) -> Iterator[bytes]:
    """A refusal comes from this call, before the first byte."""
    return spreadsheet.chunks(form, HEADER, _rows(Matches(actor, by)), title="Items")


def _rows(matches: Matches) -> Iterator[list[Cell]]:
    for step in matches.scan():
        for ids in payload_portions(step.ids, *PAYLOADS):
            yield from map(_row, load_items(ids))


def _row(item: Item) -> list[Cell]:
    times: list[datetime | None] = [
        item.created_at,
        item.defer_at,
        item.due_at,
        item.started_at,
        item.ended_at,
    ]
    return [
        item.key,
        item.reference,
        item.queue.name,
        item.group.label if item.group else None,
        item.state,
        item.get_priority_display(),
        item.attempt,
        *(moment.isoformat(timespec="milliseconds") if moment else None for moment in times),
        item.failure_kind,
        (item.error or {}).get("message"),
        item.reviewer.username if item.reviewer else None,
        item.review_status,
        *(codec.unseal(s).decode() if s else None for s in (item.stored_content, item.stored_result)),
    ]
