from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet

from queues.inputs.paging import Paging
from queues.reports.shape import Listing, Row

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Page(Generic[M]):
    rows: list[M]
    next: str | None

    def shaped(self, shape: Callable[[M], Row]) -> Listing[Row]:
        return Listing(items=[shape(row) for row in self.rows], next=self.next)


def page_of(rows: QuerySet[M], paging: Paging, by: str = "pk") -> Page[M]:
    """`by` is an integer that no two of the rows share."""
    if paging.cursor:
        rows = rows.filter(**{f"{by}__lt": int(paging.cursor)})
    found = list(rows.order_by(f"-{by}")[: paging.limit + 1])
    return Page(found[: paging.limit], str(getattr(found[-2], by)) if len(found) > paging.limit else None)
