from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from queues.console.charts import Chart, Series, Span


def chart(*columns, step=timedelta(minutes=1), **options):
    times = [datetime(2026, 3, 1, 12, tzinfo=UTC) + step * n for n in range(len(columns))]
    states = zip(["completed", "failed"], zip(*columns, strict=True), strict=False)
    series = [Series(state, state, values) for state, values in states]
    return Chart(title="Outcomes", times=times, series=series, **options)


@pytest.mark.parametrize(
    ("peak", "labels"), [(1, "0 1"), (7, "0 2 4 6 8"), (40, "0 10 20 30 40"), (2100, "0 1,000 2,000 3,000")]
)
def test_the_value_axis_has_round_steps_that_reach_the_peak(peak, labels):
    assert [tick.label for tick in chart([peak]).value_ticks()] == labels.split()


def test_bars_stack_and_lines_do_not():
    assert chart([30, 10]).columns()[0].bars == [Span("completed", 0, 75), Span("failed", 75, 25)]
    assert chart([30, 10], [0, 30], kind="lines").lines()[0] == ("completed", "25.00,0.0 75.00,100.0")


def test_a_time_without_a_reading_is_a_gap_and_not_a_zero():
    gapped = chart([4], [None], [2], [0], kind="lines")
    assert [points for _, points in gapped.lines()] == ["12.50,0.0 12.50,0.0", "62.50,50.0 87.50,100.0"]
    assert [column.readings[0].text for column in gapped.columns()] == ["4", "—", "2", "0"]


def test_times_are_labelled_in_the_active_zone():
    with timezone.override("Asia/Tokyo"):
        assert [tick.label for tick in chart([1], [1]).time_ticks()] == ["21:00", "21:01"]
    assert [tick.label for tick in chart([1], [1], step=timedelta(days=1)).time_ticks()] == ["Mar 1", "Mar 2"]
