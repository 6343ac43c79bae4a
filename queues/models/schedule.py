from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from django.db import models

from queues.models.fields import InstantField
from queues.models.queue import Queue

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
DAY_MINUTES = 24 * 60
DAY = timedelta(days=1)


def minute_of(clock_time: str) -> int:
    return int(clock_time[:2]) * 60 + int(clock_time[3:])


class Schedule(models.Model):
    """When a queue is held, by the wall clock of a zone."""

    queue = models.OneToOneField(Queue, models.CASCADE, related_name="schedule")
    time_zone = models.CharField(max_length=64)
    # Each has `days`, `start` and `end`. One that ends no later than it starts runs into the next day.
    windows = models.JSONField(default=list)
    blackout_dates = models.JSONField(default=list)
    # When upkeep must look again.
    check_at = InstantField(null=True, db_index=True)

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def holds_at(self, moment: datetime) -> bool:
        local = moment.astimezone(self.zone)
        minute = local.hour * 60 + local.minute
        return any(start <= minute < end for start, end in self.spans_on(local.date()))

    def spans_on(self, day: date) -> list[tuple[int, int]]:
        """The minutes of this day that are held, in order and without overlap."""
        return [(0, DAY_MINUTES)] if day in self._blackouts else self._week[day.weekday()]

    def next_change(self, now: datetime) -> datetime | None:
        held = self.holds_at(now)
        today = now.astimezone(self.zone).date()
        # Past a blackout the weeks repeat. Two are enough, even if a clock change swallows a window.
        anchors = [today, *(day for day in self._blackouts if day >= today)]
        for day in sorted({anchor + DAY * ahead for anchor in anchors for ahead in range(16)}):
            for moment in sorted(self._edges(day)):
                if moment > now and self.holds_at(moment) != held:
                    return moment
        return None

    def _edges(self, day: date) -> Iterator[datetime]:
        """Every moment of a day at which the hold might change."""
        midnight = datetime.combine(day, time(), self.zone)
        for minute in {0, DAY_MINUTES, *(edge for span in self.spans_on(day) for edge in span)}:
            for fold in (0, 1):
                yield (midnight + timedelta(minutes=minute)).replace(fold=fold).astimezone(UTC)
        early, late = midnight.astimezone(UTC) - DAY, midnight.astimezone(UTC) + DAY
        if (offset := self._offset(early)) != self._offset(late):
            minutes = (early + timedelta(minutes=minute) for minute in range(2 * DAY_MINUTES + 1))
            yield next(moment for moment in minutes if self._offset(moment) != offset)

    def _offset(self, moment: datetime) -> timedelta | None:
        return moment.astimezone(self.zone).utcoffset()

    @cached_property
    def _blackouts(self) -> set[date]:
        return set(map(date.fromisoformat, self.blackout_dates))

    @cached_property
    def _week(self) -> list[list[tuple[int, int]]]:
        week: list[list[tuple[int, int]]] = [[] for _ in DAYS]
        for window in self.windows:
            start, end = minute_of(window["start"]), minute_of(window["end"])
            for day in map(DAYS.index, window["days"]):
                week[day].append((start, end if end > start else DAY_MINUTES))
                if 0 < end <= start:
                    week[(day + 1) % 7].append((0, end))
        return [_merged(spans) for spans in week]


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
