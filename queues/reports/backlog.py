"""What waits in queues and how fast they move, for many queues in one query."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from itertools import dropwhile
from typing import NamedTuple

from django.db.models import BigIntegerField, OuterRef, QuerySet, Subquery, Sum

from queues.engine import clock
from queues.models import Bucket, Item, Lane, Priority, Queue, Span, State
from queues.models.fields import EPOCH, InstantField
from queues.models.item import rank_of

MINUTE = timedelta(minutes=1)
# Pages that refresh stop counting a queue's overdue items here.
OVERDUE_CAP = 1000
# No index orders ready items by how long they have waited, so the earliest added are read.
WAIT_SAMPLE, WIDE_WAIT_SAMPLE = 100, 5000
FAILURE_WINDOW = 15 * MINUTE
PACE_MINUTES = 5
SPARK_MINUTES = 30


class Endings(NamedTuple):
    completed: int = 0
    failed: int = 0

    @property
    def total(self) -> int:
        return self.completed + self.failed

    @property
    def failed_percent(self) -> float:
        return 100 * self.failed / self.total if self.total else 0


class _CountOf(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) counted)"
    output_field = BigIntegerField()


class _EarliestOf(Subquery):
    template = "(SELECT MIN(run_at) FROM (%(subquery)s) sampled)"
    output_field = InstantField()


class _LastAddedOf(_EarliestOf):
    template = "(SELECT MAX(created_at) FROM (%(subquery)s) sampled)"


def floor(moment: datetime, step: timedelta = MINUTE) -> datetime:
    return moment - (moment - EPOCH) % step


def overdue(queues: Collection[Queue], now: datetime, cap: int | None = OVERDUE_CAP) -> Counter[int]:
    """Ready items past their due date, by queue. Within one priority they lead the claim index."""
    ready = Item.objects.filter(queue=OuterRef("pk"), state=State.READY).values("rank")
    # One lane at a time: given a list of them, SQLite reads every ready item instead.
    counts = [
        _CountOf(ready.filter(lane=lane, rank__gte=priority << 50, rank__lt=rank_of(priority, now))[:cap])
        for lane in Lane.values
        if any(lane in queue.heads for queue in queues)
        for priority in Priority.values
    ]
    found = ((pk, sum(parts)) for pk, *parts in _with_ready_items(queues).values_list("id", *counts))
    return Counter({pk: min(count, cap or count) for pk, count in found if count})


def oldest_wait_ms(queues: Iterable[Queue], now: datetime) -> dict[int, float]:
    """Exact, unless the `WIDE_WAIT_SAMPLE` ready items that were added first were all delayed or retried."""
    # A range of one state: with equality, PostgreSQL may walk the primary key through finished items.
    ready = Item.objects.filter(queue=OuterRef("pk"), state__range=(State.READY, State.READY))
    first = ready.order_by("state", "id").values("run_at", "created_at")
    since, unsure = {}, []
    for pk, count, run_at, last_added in _with_ready_items(queues).values_list(
        "id", "n_ready", _EarliestOf(first[:WAIT_SAMPLE]), _LastAddedOf(first[:WAIT_SAMPLE])
    ):
        since[pk] = run_at
        # No item waits from before it was added, so only then can a later one have waited longer.
        if run_at and count > WAIT_SAMPLE and run_at > last_added:
            unsure.append(pk)
    if unsure:
        since.update(
            Queue.objects.filter(id__among=unsure).values_list("id", _EarliestOf(first[:WIDE_WAIT_SAMPLE]))
        )
    return {pk: max(clock.elapsed_ms(run_at, now), 0) for pk, run_at in since.items() if run_at}


def endings(queues: Iterable[Queue], start: datetime, end: datetime) -> defaultdict[int, Endings]:
    sums = _minutes(queues, start).filter(start__lte=end).values_list("queue_id")
    rows = sums.annotate(Sum("completed"), Sum("failed"))
    return defaultdict(Endings, {pk: Endings(int(completed), int(failed)) for pk, completed, failed in rows})


def ended_per_minute(queues: list[Queue], now: datetime) -> dict[int, list[int]]:
    """Oldest first, up to the minute that is under way."""
    first = floor(now) - (SPARK_MINUTES - 1) * MINUTE
    minutes = {queue.pk: [0] * SPARK_MINUTES for queue in queues}
    rows = _minutes(queues, first).filter(start__lte=now)
    for pk, start, completed, failed in rows.values_list("queue_id", "start", "completed", "failed"):
        minutes[pk][(start - first) // MINUTE] = completed + failed
    return minutes


def ms_to_empty(queue: Queue, minutes: list[int], wait_ms: float | None, now: datetime) -> float | None:
    """At the pace of the last minutes. The idle time before the work began doesn't lower it."""
    busy = list(dropwhile(lambda count: not count, minutes[-PACE_MINUTES:]))
    left = queue.n_ready + queue.n_active
    if not busy or not left or queue.holds:
        return None
    spent_ms = clock.elapsed_ms(floor(now) - (len(busy) - 1) * MINUTE, now)
    # Items that arrived during the first busy minute tell when in that minute the work began.
    if len(busy) < PACE_MINUTES and wait_ms and spent_ms - 60_000 < wait_ms < spent_ms:
        spent_ms = wait_ms
    return left * spent_ms / sum(busy)


def _minutes(queues: Iterable[Queue], start: datetime) -> QuerySet[Bucket]:
    ids = [queue.pk for queue in queues]
    return Bucket.objects.filter(queue_id__among=ids, span=Span.MINUTE, start__gte=floor(start))


def _with_ready_items(queues: Iterable[Queue]) -> QuerySet[Queue]:
    return Queue.objects.filter(id__among=[queue.pk for queue in queues if queue.n_ready])
