"""Item ids, newest first, merged from index ranges. The cost follows the ids taken, not the table."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db.models import Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import RawSQL
from django.db.models.sql.datastructures import BaseTable

from queues.engine import sql
from queues.models import Item
from queues.models.fields import NEVER

FIRST_READ = 64
LARGEST_READ = 8192
IDS_IN_MEMORY = 500_000
CLOCK_SLACK = timedelta(hours=1)
CLOSE_ENOUGH = 5000


INDEXES = {index.name: index for index in Item._meta.indexes}


@dataclass(frozen=True)
class Ranges:
    """One range of an index for each row of `owners`.

    `columns` are the index's columns ahead of the id, each with a value or an `OuterRef` to the owner.
    """

    index: str
    owners: QuerySet[Any]
    columns: Mapping[str, Any]

    def newest(self, columns: Mapping[str, Any], below: int | None) -> QuerySet[Item, int]:
        items = in_index(self.index).filter(Q(id__lt=below) if below else Q())
        if not sql.on_postgres():
            return items.filter(**columns).order_by("-id").values_list("id", flat=True)
        # Given only equalities, PostgreSQL may walk the primary key past millions of other items.
        *leading, (name, value) = columns.items()
        last = {name: None} if value is None else {f"{name}__gte": value, f"{name}__lte": value}
        return items.filter(**dict(leading), **last).order_by(f"-{name}", "-id").values_list("id", flat=True)

    def heads(self, below: int | None) -> Iterator[tuple[dict[str, Any], int]]:
        """Each range that has anything left, and its newest id, in one query."""
        references: Any = {name: v for name, v in self.columns.items() if isinstance(v, OuterRef)}
        outer = {name: reference.name for name, reference in references.items()}
        owners = self.owners.annotate(head=Subquery(self.newest(self.columns, below)[:1]))
        for *values, head in set(owners.values_list(*outer.values(), "head")):
            if head is not None:
                yield {**self.columns, **dict(zip(outer, values, strict=True))}, head


def newest_first(sources: Sequence[Ranges], below: int | None) -> Iterator[int]:
    """A range is read only once its newest id has been taken."""
    heads = [(source, columns, head) for source in sources for columns, head in source.heads(below)]
    largest = max(FIRST_READ, min(LARGEST_READ, IDS_IN_MEMORY // max(len(heads), 1)))
    last = None
    for item_id in heapq.merge(*(_descend(*start, largest) for start in heads), reverse=True):
        # An item that changes state between two reads can turn up in two ranges.
        if item_id != last:
            yield item_id
        last = item_id


def id_bound(moment: datetime, *, newer: bool) -> int | None:
    """An id beyond which every item is newer, or else older, than the moment. None if there is none."""
    # Ids follow the clock, but for transactions that overlap and a clock that is set back.
    edge = moment + CLOCK_SLACK if newer else moment - CLOCK_SLACK
    rows = Item.objects.values_list("id", "created_at")
    low, high, bound = 0, Item.objects.aggregate(last=Max("id"))["last"] or 0, None
    while high - low > CLOSE_ENOUGH:
        middle = (low + high) // 2
        item_id, created_at = rows.filter(id__gte=middle).order_by("id").first() or (high, NEVER)
        is_after = created_at >= edge
        if is_after == newer:
            bound = item_id
        low, high = (low, middle) if is_after else (item_id, high)
    return bound


def in_index(name: str) -> QuerySet[Item]:
    condition: Any = INDEXES[name].condition or Q()
    if sql.on_postgres():
        return Item.objects.filter(condition)
    # SQLite would take item_by_state every time. It accepts a partial index only for literal values.
    literals = {n: v if "__" in n else RawSQL(repr(v), []) for n, v in condition.children}
    items = Item.objects.filter(**literals)
    table = items.query.get_initial_alias()
    items.query.alias_map[table] = _table_by(name)(table, table)
    return items


@cache
def _table_by(index: str) -> type[BaseTable]:
    class IndexedTable(BaseTable):
        def as_sql(self, compiler: Any, connection: Any) -> Any:
            table, params = super().as_sql(compiler, connection)
            return f"{table} INDEXED BY {index}", params

    return IndexedTable


def _descend(source: Ranges, columns: Mapping[str, Any], head: int, largest: int) -> Iterator[int]:
    yield head
    size = FIRST_READ
    while True:
        ids = list(source.newest(columns, head)[:size])
        yield from ids
        if len(ids) < size:
            return
        head, size = ids[-1], min(size * 4, largest)
