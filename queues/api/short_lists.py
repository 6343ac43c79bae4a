"""Paging for lists that are short and have an order of their own. The cursor counts rows."""

from collections.abc import Iterable
from itertools import islice

from queues.inputs.paging import Paging
from queues.reports.shape import Listing, Row


def rows_needed(paging: Paging) -> int:
    return int(paging.cursor or 0) + paging.limit + 1


def paged(rows: Iterable[Row], paging: Paging) -> Listing[Row]:
    start = int(paging.cursor or 0)
    found = list(islice(rows, start, rows_needed(paging)))
    following = str(start + paging.limit) if len(found) > paging.limit else None
    return Listing(items=found[: paging.limit], next=following)
