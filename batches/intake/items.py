"""Rows to the values that items are made from."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from itertools import chain
from typing import Any, NamedTuple

from pydantic_core import to_json

from batches.intake.columns import Columns, locate_columns
from batches.intake.dates import AmbiguousDate, DateOrder, order_shown_by, parse_moment
from batches.intake.rows import Problem, Row, fault, quoted
from batches.intake.table import Table
from queues.errors import Invalid, TooLarge
from queues.limits import CONTENT_BYTES, MIB, REFERENCE_CHARS

PRIORITIES = {"high": "High", "normal": "Normal", "low": "Low", "": "Normal"}
CONTENT_LIMIT = f"{CONTENT_BYTES // MIB} MiB"


class ItemValues(NamedTuple):
    """`line` is that of the first row, and `content_json` is `content` already encoded."""

    line: int
    content: dict[str, Any]
    content_json: bytes
    reference: str | None = None
    priority: str = "Normal"
    due_date: datetime | None = None
    defer_date: datetime | None = None
    row_count: int = 1


def read_items(
    table: Table,
    columns: Columns | None = None,
    *,
    zone: tzinfo = UTC,
    date_order: DateOrder | None = None,
    batch_size: int = 1,
    stop_at_problem: bool = False,
) -> Iterator[ItemValues | Problem]:
    """One value or problem for each row, in order. A group comes after the problems among its rows.

    With `stop_at_problem` the first problem is the last thing read, and follows every row above it.
    """
    if columns and batch_size > 1:
        raise Invalid("No column can be mapped when the batch size is above 1.", field="columns")
    items = _items(table, locate_columns(columns or {}, table.headers), zone, date_order)
    first: list[Problem] = []
    if stop_at_problem:
        items = _until_problem(items, first)
    return chain(_grouped(items, batch_size) if batch_size > 1 else items, first)


def _until_problem(items: Iterator[ItemValues | Problem], found: list[Problem]) -> Iterator[ItemValues]:
    for item in items:
        if isinstance(item, Problem):
            found.append(item)
            return
        yield item


def read_row(
    line: int, content: dict[str, str], columns: Columns, zone: tzinfo, date_order: DateOrder | None
) -> ItemValues | Problem:
    """One row on its own, where no other date can prove an order."""
    headers = list(content)
    mapper = _Mapper(headers, locate_columns(columns, headers), zone, date_order)
    return _item(Row(line, list(content.values())), headers, mapper)


class _BadCell(Exception):
    pass


class _Mapper:
    def __init__(self, headers: list[str], positions: dict[str, int], zone: tzinfo, order: DateOrder | None):
        self._headers = headers
        self._zone = zone
        self._reference, self._priority = positions.get("reference"), positions.get("priority")
        self._due, self._defer = positions.get("dueDate"), positions.get("deferDate")
        self.orders = {at: order for at in (self._due, self._defer) if at is not None}

    def values(self, cells: list[str]) -> tuple[str | None, str, datetime | None, datetime | None]:
        return (
            None if self._reference is None else self._read_reference(cells, self._reference),
            "Normal" if self._priority is None else self._read_priority(cells, self._priority),
            None if self._due is None else self._read_moment(cells, self._due),
            None if self._defer is None else self._read_moment(cells, self._defer),
        )

    def _read_reference(self, cells: list[str], at: int) -> str | None:
        reference = cells[at].strip()
        if len(reference) > REFERENCE_CHARS:
            raise self._bad(cells, at, f"is too long for a reference, at over {REFERENCE_CHARS} characters.")
        return reference or None

    def _read_priority(self, cells: list[str], at: int) -> str:
        if priority := PRIORITIES.get(cells[at].strip().lower()):
            return priority
        raise self._bad(cells, at, "is not a priority. Write High, Normal or Low.")

    def _read_moment(self, cells: list[str], at: int) -> datetime | None:
        if not cells[at].strip():
            return None
        try:
            return parse_moment(cells[at], self.orders[at], self._zone)
        except AmbiguousDate:
            cause = "could be day-first or month-first. Write it as YYYY-MM-DD, or choose the date order."
        except ValueError:
            cause = "is not a date. Write it as YYYY-MM-DD or YYYY-MM-DD HH:MM."
        raise self._bad(cells, at, cause)

    def _bad(self, cells: list[str], at: int, cause: str) -> _BadCell:
        return _BadCell(f"{quoted(cells[at])} under {quoted(self._headers[at])} {cause}")


def _settle_orders(table: Table, positions: set[int]) -> dict[int, DateOrder | None]:
    """A column has an order if some date in it proves one, and none proves the other."""
    shown: dict[int, set[DateOrder]] = {at: set() for at in positions}
    for row in table.rows():
        if isinstance(row, Row):
            for at, orders in shown.items():
                if order := order_shown_by(row.cells[at]):
                    orders.add(order)
    return {at: orders.pop() if len(orders) == 1 else None for at, orders in shown.items()}


def _items(
    table: Table, positions: dict[str, int], zone: tzinfo, order: DateOrder | None
) -> Iterator[ItemValues | Problem]:
    headers = table.headers
    mapper = _Mapper(headers, positions, zone, order) if positions else None
    if mapper and mapper.orders and not order:
        mapper.orders = _settle_orders(table, set(mapper.orders))
    for row in table.rows():
        yield row if isinstance(row, Problem) else _item(row, headers, mapper)


def _item(row: Row, headers: list[str], mapper: _Mapper | None) -> ItemValues | Problem:
    line, cells = row
    content = dict(zip(headers, cells))  # noqa: B905
    encoded = to_json(content)
    if len(encoded) > CONTENT_BYTES:
        return Problem(line, f"The row is larger than an item's content limit of {CONTENT_LIMIT}.", cells)
    if mapper is None:
        return ItemValues(line, content, encoded)
    try:
        return ItemValues(line, content, encoded, *mapper.values(cells))
    except _BadCell as bad:
        return Problem(line, str(bad), cells)


def _grouped(items: Iterator[ItemValues | Problem], batch_size: int) -> Iterator[ItemValues | Problem]:
    group: list[ItemValues] = []
    index = size = 0
    for item in items:
        if isinstance(item, Problem):
            yield item
            continue
        group.append(item)
        size += len(item.content_json) + 1
        if len(group) == batch_size or size > CONTENT_BYTES:
            yield _join(group, index)
            group, index, size = [], index + 1, 0
    if group:
        yield _join(group, index)


def _join(group: list[ItemValues], index: int) -> ItemValues:
    encoded = b'{"batchIndex":%d,"rows":[%b]}' % (index, b",".join(item.content_json for item in group))
    if len(encoded) > CONTENT_BYTES:
        cause = f"The {len(group):,} rows from here pass an item's {CONTENT_LIMIT}. Lower the batch size."
        raise fault(group[0].line, cause, TooLarge)
    content = {"batchIndex": index, "rows": [item.content for item in group]}
    return ItemValues(group[0].line, content, encoded, row_count=len(group))
