from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.charts import Chart, Series
from queues.console.days import end_of, start_of
from queues.console.forms import OperationForm
from queues.engine import clock
from queues.inputs.stats import FolderPeriod
from queues.models import Role
from queues.reports import stats
from queues.reports.stats import DAY, HOUR, StatsShape
from queues.templatetags.formats import duration

RANGES = {"1h": HOUR, "24h": DAY, "7d": 7 * DAY, "30d": 30 * DAY, "1y": 365 * DAY}
RANGE_LABELS = {"1h": "Last hour", "24h": "24 hours", "7d": "7 days", "30d": "30 days", "1y": "A year"}


class DatesForm(OperationForm):
    field_for = {"from": "first", "to": "last"}

    first = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    last = forms.DateField(label="Through", required=False, widget=forms.DateInput({"type": "date"}))


@require_safe
def page(request: ConsoleRequest) -> HttpResponse:
    actor, code, path = request.actor, request.GET.get("queue"), request.GET.get("folder")
    queue = scope.find_queue(actor, code, Role.VIEWER) if code else None
    folder = scope.find_folder(actor, path, Role.VIEWER) if path and not queue else None
    chosen = request.GET.get("range", "") if request.GET.get("range") in RANGES else "24h"

    def report(dates: dict[str, Any]) -> StatsShape:
        start, end = start_of(dates["first"]), end_of(dates["last"])
        if not start and not end:
            start = clock.now() - RANGES[chosen]
        period = FolderPeriod.model_validate({"from": start, "to": end, "folder": folder and folder.path})
        return stats.queue_stats(actor, queue.code, period) if queue else stats.folder_stats(actor, period)

    form = DatesForm(request.GET)
    context = {
        "form": form,
        "queue": queue,
        "folder": folder,
        "subject": str(queue or folder or "All queues"),
        "folders": scope.folders(actor, Role.VIEWER),
        "ranges": RANGE_LABELS,
        "range": None if request.GET.get("first") or request.GET.get("last") else chosen,
        **({"stats": form.result, "charts": _charts(form.result)} if form.submit(report) else {}),
    }
    return render(request, "stats/page.html", context, status=form.status)


def _charts(found: StatsShape) -> dict[str, Chart]:
    def chart(title: str, *parts: tuple[str, str, str], **options: Any) -> Chart:
        series = [
            Series(label, state, [getattr(point, name) for point in found.series])
            for label, state, name in parts
        ]
        return Chart(title=title, times=[point.start for point in found.series], series=series, **options)

    def times(title: str, name: str) -> Chart:
        parts = ("Mean", "active", f"mean_{name}_ms"), ("p95", "prioritized", f"p95_{name}_ms")
        return chart(title, *parts, kind="lines", format=duration)

    return {
        "outcomes": chart(
            "Outcomes",
            ("Successful", "completed", "successful"),
            ("Business failures", "warning", "business_failures"),
            ("Application failures", "failed", "application_failures"),
            ("Other failures", "canceled", "other_failures"),
        ),
        "handling": times("Handling time", "handling"),
        "waiting": times("Waiting time", "waiting"),
        "added": chart("Items added", ("Added", "ready", "added")),
    }
