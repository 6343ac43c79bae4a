"""Drawings: charts, sparklines and progress bars."""

from collections.abc import Sequence
from typing import Any

from django import template

from queues.console.charts import Chart, points, spans

register = template.Library()


@register.inclusion_tag("components/chart.html")
def chart(chart: Chart) -> dict[str, Any]:
    return {"chart": chart, "columns": [] if chart.is_empty else chart.columns()}


@register.inclusion_tag("components/sparkline.html")
def sparkline(values: Sequence[float], label: str, state: str = "accent") -> dict[str, Any]:
    peak = max(values, default=0)
    return {"points": points(values or [0], peak), "peak": peak, "label": label, "state": state}


@register.inclusion_tag("components/progress.html")
def progress(total: int | None, legend: bool = False, **counts: int | None) -> dict[str, Any]:
    parts = [(state, count) for state, count in counts.items() if count]
    whole = max(total or 0, sum(count for _, count in parts))
    return {"parts": parts, "spans": spans(parts, whole), "total": whole, "legend": legend}
