"""How many items have failed, and of what. Every figure is a sum of tallies."""

from django.db.models import Min, OuterRef, Q, QuerySet, Subquery, Sum

from queues import codec
from queues.access import scope
from queues.access.actor import Actor
from queues.causes import fold
from queues.engine.edits import ABANDONED
from queues.errors import KeyMissing
from queues.models import FailureKind, FailureTally, Item, ItemGroup, Queue, ReviewStatus, Role, State
from queues.reports.shape import Shape

OPEN_REVIEWS = [ReviewStatus.NONE, ReviewStatus.IN_REVIEW]
NEEDS_REVIEW = Q(review_status__in=OPEN_REVIEWS)
CAUSES_SHOWN = 20


class Cause(Shape):
    cause: int
    kind: str
    message: str
    count: int
    needing_review: int


def tallies(
    actor: Actor, queue: Queue | None = None, group: ItemGroup | None = None
) -> QuerySet[FailureTally]:
    seen = FailureTally.objects.filter(queue__in=scope.queues(actor, Role.VIEWER))
    seen = seen.filter(queue=queue) if queue else seen
    return seen.filter(group=group) if group else seen


def needing_review(actor: Actor, queue: Queue | None = None, group: ItemGroup | None = None) -> int:
    return tallies(actor, queue, group).filter(NEEDS_REVIEW).aggregate(n=Sum("count", default=0))["n"]


def causes(
    actor: Actor, queue: Queue | None = None, group: ItemGroup | None = None, limit: int = CAUSES_SHOWN
) -> list[Cause]:
    """The commonest causes of all failures, reviewed or not."""
    return causes_among(tallies(actor, queue, group), limit)


def causes_among(counted: QuerySet[FailureTally], limit: int = CAUSES_SHOWN) -> list[Cause]:
    sums = counted.values("cause", "failure_kind").annotate(
        total=Sum("count"), open=Sum("count", filter=NEEDS_REVIEW, default=0), tally=Min("id")
    )
    rows = list(sums.order_by("-total", "cause")[:limit])
    alike = Item.objects.filter(state=State.FAILED, queue=OuterRef("queue"), cause=OuterRef("cause"))
    samples = FailureTally.objects.filter(id__among=[row["tally"] for row in rows])
    errors = dict(samples.values_list("cause", Subquery(alike.values("stored_error")[:1])))
    return [
        Cause(
            cause=row["cause"],
            kind=row["failure_kind"],
            message=_folded(row["failure_kind"], errors.get(row["cause"])),
            count=row["total"],
            needing_review=row["open"],
        )
        for row in rows
    ]


def message_of(stored_error: bytes | memoryview | None) -> str:
    """For lists, where one queue's missing key must not hide the others."""
    try:
        return (codec.decode(stored_error) or {}).get("message", "")
    except KeyMissing:
        return "Encrypted with a key that this server doesn't have."


def _folded(kind: str, stored_error: bytes | None) -> str:
    # An abandoned item keeps the error that it failed with, which its cause no longer names.
    return ABANDONED if kind == FailureKind.ABANDONED else fold(message_of(stored_error))
