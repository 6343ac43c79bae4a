"""Chart geometry, in percent of the plot: the drawing stretches and its text keeps its size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import Literal, NamedTuple

from django.utils import dateformat, timezone

TIME_LABELS = 6
VALUE_STEPS = 4
TIP_LINE_HEIGHT = 18


class Series(NamedTuple):
    label: str
    state: str
    # None is a time without a reading.
    values: Sequence[float | None]


class Span(NamedTuple):
    state: str
    start: float
    size: float


class Tick(NamedTuple):
    at: float
    label: str


class Reading(NamedTuple):
    series: Series
    text: str
    y: int


@dataclass(frozen=True, kw_only=True)
class Column:
    x: float
    middle: float
    title: str
    bars: list[Span]
    readings: list[Reading]


def _number(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").removesuffix(".")


@dataclass(frozen=True, kw_only=True)
class Chart:
    """Series over evenly spaced times, oldest first. Bars stack; lines don't."""

    title: str
    times: Sequence[datetime]
    series: Sequence[Series]
    kind: Literal["bars", "lines"] = "bars"
    format: Callable[[float], str] = _number

    @property
    def is_empty(self) -> bool:
        return not any(any(series.values) for series in self.series)

    @property
    def column_width(self) -> float:
        return round(100 / len(self.times), 4)

    @property
    def bar_width(self) -> float:
        return round(self.column_width * 0.72, 4)

    @property
    def bar_inset(self) -> float:
        return round((self.column_width - self.bar_width) / 2, 4)

    @property
    def tip_height(self) -> int:
        return TIP_LINE_HEIGHT * (len(self.series) + 1) + 12

    def value_ticks(self) -> list[Tick]:
        step, steps = self._scale()
        return [Tick(round(100 - 100 * n / steps, 2), self.format(step * n)) for n in range(steps + 1)]

    def time_ticks(self) -> list[Tick]:
        every = math.ceil(len(self.times) / TIME_LABELS)
        if self._is_daily():
            pattern = "M j"
        else:
            pattern = "H:i" if self.times[-1] - self.times[0] <= timedelta(days=1) else "M j H:i"
        return [
            Tick(self._middle(index), _local(self.times[index], pattern))
            for index in range(every // 2, len(self.times), every)
        ]

    def columns(self) -> list[Column]:
        top = math.prod(self._scale())
        pattern = "D, M j" if self._is_daily() else "M j, H:i"
        return [
            Column(
                x=round(index * self.column_width, 3),
                middle=self._middle(index),
                title=_local(time, pattern),
                bars=spans([(series.state, series.values[index] or 0) for series in self.series], top),
                readings=[
                    Reading(series, self._reading(series.values[index]), TIP_LINE_HEIGHT * line + 2)
                    for line, series in enumerate(self.series, 2)
                ],
            )
            for index, time in enumerate(self.times)
        ]

    def lines(self) -> list[tuple[str, str]]:
        """One for each unbroken run of readings. A lone point is doubled, which draws a dot."""
        top, drawn = math.prod(self._scale()), []
        for series in self.series:
            spots = [
                "" if value is None else f"{self._middle(n):.2f},{100 - 100 * value / top:.1f}"
                for n, value in enumerate(series.values)
            ]
            runs = [list(run) for has_reading, run in groupby(spots, bool) if has_reading]
            drawn += [(series.state, " ".join(run if len(run) > 1 else run * 2)) for run in runs]
        return drawn

    def _reading(self, value: float | None) -> str:
        return "—" if value is None else self.format(value)

    def _scale(self) -> tuple[int, int]:
        """A round step, and how many of them reach the highest value."""
        columns = zip(*([value or 0 for value in series.values] for series in self.series), strict=True)
        peak = max([1, *(sum(values) if self.kind == "bars" else max(values) for values in columns)])
        magnitude = 10 ** max(0, math.floor(math.log10(peak / VALUE_STEPS)))
        step = next(n * magnitude for n in (1, 2, 5, 10) if n * magnitude * VALUE_STEPS >= peak)
        return step, math.ceil(peak / step)

    def _middle(self, index: int) -> float:
        return round((index + 0.5) * self.column_width, 3)

    def _is_daily(self) -> bool:
        # The day that summer time starts has 23 hours.
        return len(self.times) > 1 and self.times[1] - self.times[0] >= timedelta(hours=23)


def spans(parts: Sequence[tuple[str, float]], total: float) -> list[Span]:
    """Lay the parts end to end, as shares of the total."""
    laid, start = [], 0.0
    for state, value in parts:
        if value > 0:
            size = 100 * value / total
            laid.append(Span(state, round(start, 3), round(size, 3)))
            start += size
    return laid


def points(values: Sequence[float], top: float) -> str:
    heights = [100 - 100 * value / (top or 1) for value in values]
    if len(heights) == 1:
        return f"0,{heights[0]:.1f} 100,{heights[0]:.1f}"
    return " ".join(f"{100 * (n + 0.5) / len(heights):.2f},{y:.1f}" for n, y in enumerate(heights))


def _local(time: datetime, pattern: str) -> str:
    return dateformat.format(timezone.localtime(time), pattern)
