"""Stats over a period. They come from buckets, so they outlast the items."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from datetime import datetime, time, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock
from queues.engine.metrics import COLUMNS, percentile_ms
from queues.errors import Invalid
from queues.inputs.stats import FolderPeriod, Period
from queues.models import Bucket, FailureKind, Queue, Role, Span
from queues.models.activity import MINUTES_KEPT
from queues.reports import backlog
from queues.reports.backlog import MINUTE, floor
from queues.reports.shape import Shape

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MOST_POINTS = 120
# The longest period that is drawn in minutes, and in hours.
BY_MINUTE, BY_HOUR = 6 * HOUR, 4 * DAY


class Figures(Shape):
    added: int
    total: int = Field(description="Items that completed or failed for good.")
    successful: int
    failed: int
    business_failures: int
    application_failures: int
    other_failures: int = Field(description="Timeouts, stalls, abandoned items and failed dependencies.")
    retried: int = Field(description="Attempts that were followed by an automatic retry.")
    ended_late: int = Field(description="Items that ended after their due date.")
    mean_handling_ms: float | None
    p95_handling_ms: float | None
    mean_waiting_ms: float | None
    p95_waiting_ms: float | None


class Point(Figures):
    start: datetime


class StatsShape(Figures):
    start: datetime = Field(serialization_alias="from")
    end: datetime = Field(serialization_alias="to")
    failures_by_kind: dict[str, int]
    pending: int = Field(description="Now: items that have yet to start.")
    running: int = Field(description="Now: active items.")
    overdue: int = Field(description="Now: ready items that are past their due date.")
    series: list[Point]

    @property
    def success_percent(self) -> float | None:
        # Rounded down, so that one failure among thousands doesn't read as 100%.
        return 1000 * self.successful // self.total / 10 if self.total else None


def queue_stats(actor: Actor, id_or_code: str, period: Period) -> StatsShape:
    return _stats([scope.find_queue(actor, id_or_code, Role.VIEWER)], period)


def folder_stats(actor: Actor, period: FolderPeriod) -> StatsShape:
    """Over the queues that are in the folder or below it, or shared with one of those."""
    queues = scope.queues(actor, Role.VIEWER)
    if period.folder:
        folders = scope.find_folder(actor, period.folder, Role.VIEWER).with_subfolders()
        queues = queues.filter(Q(folder__in=folders) | Q(shared_with__in=folders)).distinct()
    return _stats(
        list(queues.only("n_held", "n_blocked", "n_delayed", "n_ready", "n_active", "heads")), period
    )


def _stats(queues: list[Queue], period: Period) -> StatsShape:
    now = clock.now()
    end = period.end or now
    start = period.start or end - DAY
    if start >= end:
        raise Invalid("The period must start before it ends.", field="from")
    first, last = (HOUR if moment < now - MINUTES_KEPT else MINUTE for moment in (start, end))
    start, end = floor(start, first), _ceil(end, last)
    by_minute = first == MINUTE and end - start <= BY_MINUTE
    starts = _point_starts(start, end, by_minute)
    tallies: list[Counter[str]] = [Counter() for _ in starts]
    rows = _buckets(queues, start, end, by_minute).values_list("start", "details", *COLUMNS)
    for moment, details, *columns in rows.iterator():
        tally = tallies[bisect_right(starts, moment) - 1]
        tally.update(details | dict(zip(COLUMNS, columns, strict=True)))
    whole = sum(tallies, Counter[str]())
    return StatsShape(
        **_figures(whole),
        start=start,
        end=end,
        failures_by_kind={kind: whole[kind] for kind in FailureKind.values},
        pending=sum(queue.n_unfinished - queue.n_active for queue in queues),
        running=sum(queue.n_active for queue in queues),
        overdue=backlog.overdue(queues, now, cap=None).total(),
        series=[
            Point(start=moment, **_figures(tally)) for moment, tally in zip(starts, tallies, strict=True)
        ],
    )


def _buckets(queues: list[Queue], start: datetime, end: datetime, by_minute: bool) -> QuerySet[Bucket]:
    """Whole hours in the middle, and minutes at the edges."""

    def between(span: Span, first: datetime, last: datetime) -> QuerySet[Bucket]:
        ids = [queue.pk for queue in queues]
        return Bucket.objects.filter(queue_id__among=ids, span=span, start__gte=first, start__lt=last)

    if by_minute:
        return between(Span.MINUTE, start, end)
    first, last = _ceil(start, HOUR), floor(end, HOUR)
    edges = between(Span.MINUTE, start, first), between(Span.MINUTE, last, end)
    return between(Span.HOUR, first, last).union(*edges, all=True)


def _point_starts(start: datetime, end: datetime, by_minute: bool) -> list[datetime]:
    """Minutes, hours, or days of the active time zone."""
    length = end - start
    if length <= BY_HOUR:
        step = HOUR if not by_minute else 5 * MINUTE if length > MOST_POINTS * MINUTE else MINUTE
        first = floor(start, step)
    else:
        step = DAY * math.ceil(length / DAY / MOST_POINTS)
        first = timezone.make_aware(datetime.combine(timezone.localdate(start), time()))
    moments = (first + step * number for number in range(math.ceil(length / step) + 2))
    return [moment for moment in moments if moment < end]


def _figures(tally: Mapping[str, int]) -> dict[str, Any]:
    def mean(name: str) -> float | None:
        return round(tally[name] / tally["timed"], 1) if tally["timed"] else None

    def p95(histogram: str) -> float | None:
        found = percentile_ms(tally, histogram, 0.95)
        return found and round(found, 1)

    return {
        "added": tally["added"],
        "total": tally["completed"] + tally["failed"],
        "successful": tally["completed"],
        "failed": tally["failed"],
        "business_failures": tally["business"],
        "application_failures": tally["application"],
        "other_failures": tally["failed"] - tally["business"] - tally["application"],
        "retried": tally["retried"],
        "ended_late": tally["late"],
        "mean_handling_ms": mean("handling"),
        "p95_handling_ms": p95("h"),
        "mean_waiting_ms": mean("waiting"),
        "p95_waiting_ms": p95("w"),
    }


def _ceil(moment: datetime, step: timedelta) -> datetime:
    return floor(moment + step - timedelta.resolution, step)
