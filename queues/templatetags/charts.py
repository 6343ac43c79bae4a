"""Drawings: charts, sparklines and progress bars."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from django import template
from django.utils.safestring import mark_safe

from queues.console.charts import Chart, Column, points, spans

register = template.Library()


@register.inclusion_tag("components/chart.html")
def chart(chart: Chart) -> dict[str, Any]:
    # A year has thousands of bars and readings, and a template takes ten times as long over each.
    columns = [] if chart.is_empty else chart.columns()
    return {
        "chart": chart,
        "bars": mark_safe("".join(_bars(chart, columns))),
        "tips": mark_safe("".join(_tips(chart, columns))),
    }


@register.inclusion_tag("components/sparkline.html")
def sparkline(values: Sequence[float], label: str, state: str = "accent") -> dict[str, Any]:
    peak = max(values, default=0)
    return {"points": points(values or [0], peak), "peak": peak, "label": label, "state": state}


@register.inclusion_tag("components/progress.html")
def progress(total: int | None, legend: bool = False, **counts: int | None) -> dict[str, Any]:
    parts = [(state, count) for state, count in counts.items() if count]
    whole = max(total or 0, sum(count for _, count in parts))
    return {"parts": parts, "spans": spans(parts, whole), "total": whole, "legend": legend}


def _bars(chart: Chart, columns: list[Column]) -> Iterator[str]:
    width = chart.bar_width
    for column in columns:
        for state, y, height in column.bars:
            place = f'x="{column.x}" y="{y}" width="{width}" height="{height}"'
            yield f'<rect data-state="{escape(state)}" {place}/>'


def _tips(chart: Chart, columns: list[Column]) -> Iterator[str]:
    width, height = chart.column_width, chart.tip_height
    for column in columns:
        yield (
            f'<g class="column"><rect class="reach" x="{column.x}%" width="{width}%" height="100%"/>'
            f'<svg class="tip{" before" if column.middle > 50 else ""}" x="{column.middle}%"><g>'
            f'<rect width="164" height="{height}" rx="6"/><text x="10" y="19">{escape(column.title)}</text>'
        )
        for series, text, y in column.readings:
            yield (
                f'<text x="10" y="{y}"><tspan data-state="{escape(series.state)}">●&nbsp;</tspan>'
                f"{escape(series.label)}</text>"
                f'<text class="value" x="154" y="{y}" text-anchor="end">{escape(text)}</text>'
            )
        yield "</g></svg></g>"
