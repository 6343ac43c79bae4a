"""Queue Control as it is read: the page, its live part and its picker."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.cards import cards_of
from queues.console.catalogue.folders import manages_a_folder
from queues.console.charts import Chart, Series
from queues.console.choices import queue_choices
from queues.console.control.controls import draw_controls
from queues.engine import clock
from queues.inputs.base import parse
from queues.inputs.paging import Paging
from queues.models import Queue, Role
from queues.models.fields import EPOCH
from queues.reports import activity, policies
from queues.reports.control import explain_queue, viewed_queue
from queues.reports.counts import card_counts
from queues.reports.failures import needing_review
from queues.reports.holds import breaker_failure

MINUTES_SHOWN = 30
EVENTS_SHOWN = 10


@require_safe
def show(request: ConsoleRequest) -> HttpResponse:
    actor = request.actor
    code = request.GET.get("queue") or next((code for code, _ in queue_choices(actor, Role.VIEWER)), None)
    if not code:
        return render(request, "queue_control/no_queues.html", {"may_create": manages_a_folder(actor)})
    queue = viewed_queue(actor, code)
    if request.htmx.target == "history":
        return render(request, "queue_control/_history.html", _history(request, queue))
    if request.htmx.target == "control":
        return render(request, "queue_control/_refresh.html", _state(actor, queue))
    context = _state(actor, queue) | _history(request, queue) | {"choices": queue_choices(actor, Role.VIEWER)}
    return render(request, "queue_control/page.html", context)


@require_safe
def picker(request: ConsoleRequest, code: str) -> HttpResponse:
    context = {
        "queue": viewed_queue(request.actor, code),
        "choices": queue_choices(request.actor, Role.VIEWER),
    }
    return render(request, "queue_control/_picker.html", context)


def _state(actor: Actor, queue: Queue) -> dict[str, Any]:
    context, limits = queue_context(actor, queue), policies.limits(queue)
    return context | {
        "cards": cards_of(card_counts(queue)),
        "to_review": needing_review(actor, queue) if queue.n_failed else 0,
        "explained": explain_queue(actor, queue),
        "breaker_failure": breaker_failure(queue),
        "limits": limits,
        "controls": draw_controls(context, limits),
    }


def _history(request: ConsoleRequest, queue: Queue) -> dict[str, Any]:
    cursors = {name: request.GET[name] for name in ("minutes", "events") if request.GET.get(name)}
    events = parse(Paging, {"limit": EVENTS_SHOWN, "cursor": cursors.get("events")})
    return {
        **queue_context(request.actor, queue),
        **_minutes(queue, cursors.get("minutes")),
        "address_of_history": f"{request.path}?{urlencode({'queue': queue.code, **cursors})}",
        "cursors": cursors,
        "events": activity.list_events(queue, events),
        "event_count": activity.event_count(queue),
    }


def queue_context(actor: Actor, queue: Queue) -> dict[str, Any]:
    return {
        "queue": queue,
        "base": f"/queue-control/{queue.code}",
        "may_act": scope.has_role(actor, queue, Role.OPERATOR),
        "is_admin": actor.is_superuser,
    }


def _minutes(queue: Queue, cursor: str | None) -> dict[str, Any]:
    """Half an hour: the last, or on older pages the one that ends with the next busy minute."""
    page = activity.list_minutes(queue, parse(Paging, {"limit": MINUTES_SHOWN, "cursor": cursor}))
    last = activity.minute_number(page.items[0].start if cursor and page.items else clock.now())
    first = last - MINUTES_SHOWN + 1
    times = [EPOCH + activity.MINUTE * number for number in range(first, last + 1)]
    shown = {row.start: row for row in page.items if row.start >= times[0]}
    series = [
        Series(name.capitalize(), name, [getattr(shown.get(time), name, 0) for time in times])
        for name in ("completed", "failed")
    ]
    return {
        "minutes": list(shown.values()),
        "minutes_chart": Chart(title="Completed and failed items", times=times, series=series),
        "older_minutes": first if page.next or len(shown) < len(page.items) else None,
    }
