"""The review buttons. A dialog asks first, unless the button says `confirmed`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.forms import OperationForm
from queues.console.review.forms import AssignForm, CorrectionForm
from queues.console.review.inbox import inbox_in, path_after, query_of
from queues.errors import StaleVersion, WrongState
from queues.inputs.base import parse
from queues.inputs.review import CorrectionInput, ReviewerInput, Seen, SpreadInput
from queues.models import Item, Role
from queues.operations import review
from queues.operations.bulk.kind import all_kinds


class Action(NamedTuple):
    run: Callable[[Actor, Any], int]
    takes: type[Seen] = Seen
    is_verdict: bool = False


ACTIONS = {
    "retry": Action(review.retry, is_verdict=True),
    "correct": Action(review.correct_and_retry, CorrectionInput, is_verdict=True),
    "verify": Action(review.verify, is_verdict=True),
    "abandon": Action(review.abandon, is_verdict=True),
    "delete": Action(review.delete, is_verdict=True),
    "take": Action(review.take),
    "assign": Action(review.spread, SpreadInput),
    "unassign": Action(
        lambda actor, seen: review.set_reviewer(actor, ReviewerInput(**dict(seen), reviewer=None))
    ),
    "reopen": Action(review.reopen),
}


@require_POST
def act(request: ConsoleRequest, name: str) -> HttpResponse:
    if name not in ACTIONS:
        raise Http404
    action, words = ACTIONS[name], all_kinds().get(name)
    seen = parse(Seen, {"unique_keys": request.POST.getlist("keys")})
    items = list(review.find_seen(request.actor, seen))
    subject = _subject(items)
    inbox = inbox_in(request, request.GET) if "view" in request.GET else None
    on_item = "on_item" in request.POST
    query = query_of(inbox) if inbox else ""
    back = (f"/items/{items[0].key}?{query}" if on_item else f"/review?{query}").rstrip("?")
    form = _form(request, name, items)

    def run(values: dict[str, Any]) -> int:
        if isinstance(form, CorrectionForm):
            values = form.correction() | {"version": values["version"]}
        return action.run(request.actor, action.takes(**dict(seen), **values))

    if form.submit(run):
        messages.success(request, f"{words.past if words else 'Reopened'} {subject}.")
        if on_item and inbox and action.is_verdict:
            return HttpResponseClientRedirect(path_after(inbox, items[0].pk))
        return HttpResponseClientRedirect(back)
    context = {
        "form": form,
        "words": words or {"label": "Reopen"},
        "subject": subject,
        "keys": seen.unique_keys,
        "on_item": on_item,
        "has_moved_on": isinstance(form.refusal, WrongState | StaleVersion),
        "back": back,
        "skip": f"/review/next?{query}&after={items[0].key}" if on_item and inbox else "",
    }
    return render(request, "review/_action.html", context, status=form.status)


def _subject(items: list[Item]) -> str:
    first, *others = items
    if others:
        return f"{len(items):,} items"
    return f"line {first.line:,}" if first.line and not first.reference else str(first)


def _form(request: ConsoleRequest, name: str, items: list[Item]) -> OperationForm:
    data = request.POST if "confirmed" in request.POST else None
    if name == "assign":
        assignment = AssignForm(data)
        assignment.offer(item.queue_id for item in items)
        return assignment
    if name == "correct":
        sample = scope.find_item(request.actor, items[0].key, Role.REVIEWER)
        correction = CorrectionForm(data)
        correction.lay_out(sample.content, sample.version if len(items) == 1 else None)
        return correction
    return OperationForm(data)
