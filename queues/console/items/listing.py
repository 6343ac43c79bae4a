from typing import Annotated, Any
from urllib.parse import urlencode

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET
from pydantic import Field

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.items import filters
from queues.console.items.downloads import download
from queues.engine import clock
from queues.inputs.base import NonNegative, parse
from queues.inputs.item_filter import ItemQuery
from queues.inputs.paging import Paging
from queues.operations.bulk.actions import offered_kinds, watched_bulk_actions
from queues.reports.item_export import Format
from queues.reports.item_text import content_openings
from queues.reports.items import exact_references, list_items

SCAN_SECONDS = 0.4
CHIPS = {"folder": "Folder: {}", "reference": "Reference: {}", "cause": "One cause", "overdue": "Overdue: {}"}


class Position(Paging):
    """How far the scan that fills this page has come."""

    found: Annotated[int, Field(ge=0, lt=1000)] = 0
    examined: NonNegative = 0


@require_GET
def items(request: ConsoleRequest) -> HttpResponse:
    context = _page(request, parse(Position, request.GET.dict()))
    matches, values = context["matches"], context["values"]
    context["kinds"] = offered_kinds(request.actor, matches)
    context["may_add"] = scope.queues(request.actor, *scope.MAY_ADD).exists()
    if request.htmx.target == "items":
        return render(request, "items/_list.html", context)
    context["controls"] = filters.filter_controls(matches, values)
    context["in_use"] = len(values.keys() & context["controls"].fields.keys())
    context["chips"] = [
        (
            name,
            values[name],
            label.format(values[name]),
            urlencode({n: v for n, v in values.items() if n != name}),
        )
        for name, label in CHIPS.items()
        if name in values
    ]
    context["actions"] = watched_bulk_actions(request.actor)
    if context["scanning"]:
        context["exact"] = exact_references(matches)
    return render(request, "items/index.html", context)


@require_GET
def scan(request: ConsoleRequest) -> HttpResponse:
    """The next stretch of a scan: more rows, and the progress that asks for the stretch after."""
    position = parse(Position, request.GET.dict())
    context = _page(request, position)
    return render(request, "items/_scanned.html", context | {"kinds": "ticks" in request.GET})


@require_GET
def export(request: ConsoleRequest, form: Format) -> StreamingHttpResponse:
    return download(request.actor, filters.read_filter(request.GET), form)


def _page(request: ConsoleRequest, position: Position) -> dict[str, Any]:
    by, values = filters.read_filter(request.GET), filters.given(request.GET)
    paused = "paused" in request.GET
    room = max(position.limit - position.found, 1)
    query = ItemQuery(**dict(by), limit=room, cursor=position.cursor)
    page = list_items(request.actor, query, seconds=0 if paused else SCAN_SECONDS, payloads=["stored_error"])
    openings = content_openings(page.rows)
    found, examined = position.found + len(page.rows), position.examined + page.examined
    onward = values | {"cursor": page.next} | ({"limit": position.limit} if "limit" in request.GET else {})
    is_later = "later" in request.GET or bool(position.cursor and not position.examined)
    return {
        "rows": [(item, openings.get(item.pk)) for item in page.rows],
        "matches": page.matches,
        "values": values,
        "query": urlencode(values),
        "now": clock.now(),
        "found": found,
        "examined": examined,
        "paused": paused,
        "is_later": is_later,
        "scanning": bool(page.next) and found < position.limit,
        "first_page": is_later and f"/items?{urlencode(values)}",
        "next_page": page.next and f"/items?{urlencode(onward)}",
        "next_stretch": urlencode(onward | {"found": found, "examined": examined}) + "&later" * is_later,
    }
