"""What Queue Control's forms do. Each reply is the form again, and the page's last-action line."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST

from queues.access.requests import ConsoleRequest
from queues.console.control.forms import POLICY_FORMS, ClearForm, PromoteForm, TrimForm
from queues.console.control.page import queue_context
from queues.console.forms import OperationForm, filled
from queues.errors import QueueControlError, StaleVersion
from queues.inputs.base import parse
from queues.inputs.control import DedupKeyInput, PauseInput, PromoteInput, ReleaseInput, TrimInput
from queues.models import Queue
from queues.operations import control, policies
from queues.reports import activity
from queues.reports.control import viewed_queue
from queues.reports.counts import card_counts
from queues.reports.policies import limits
from queues.reports.reasons import counted

CLEARED_BY = {"rate-limit": policies.clear_rate_limit, "concurrency": policies.clear_concurrency}


def _reply(
    request: ConsoleRequest,
    queue: Queue,
    part: str = "",
    *,
    status: int = 200,
    said: str = "",
    **context: Any,
) -> HttpResponse:
    context |= queue_context(request.actor, queue)
    context |= {"part": part and f"queue_control/_{part}.html", "said": said, "refused": status >= 400}
    return render(request, "queue_control/_reply.html", context, status=status)


def _refuse(
    request: ConsoleRequest, queue: Queue, part: str, form: OperationForm, **context: Any
) -> HttpResponse:
    name, errors = next(iter(form.errors.items()))
    label = f"{form[name].label}: " if name in form.fields else ""
    said = form.refusal.message if form.refusal and not label else f"{label}{errors[0]}"
    return _reply(request, queue, part, status=form.status, said=said, form=form, **context)


def _one_click(request: ConsoleRequest, code: str, part: str, action: Callable[[], str]) -> HttpResponse:
    """For an action with no field to blame: a refusal changes nothing but the last-action line."""
    try:
        said = action()
    except QueueControlError as error:
        reply = _reply(request, viewed_queue(request.actor, code), status=error.status, said=error.message)
        reply["HX-Reswap"] = "none"
        return reply
    return _reply(request, viewed_queue(request.actor, code), part, said=said)


@require_POST
def pause(request: ConsoleRequest, code: str) -> HttpResponse:
    def act() -> str:
        queue = control.pause_queue(
            request.actor, code, parse(PauseInput, {"reason": request.POST.get("reason")})
        )
        return f"Paused: {counted(card_counts(queue).paused, 'item')} held"

    return _one_click(request, code, "pause", act)


@require_POST
def resume(request: ConsoleRequest, code: str) -> HttpResponse:
    def act() -> str:
        queue = control.resume_queue(request.actor, code)
        if queue.holds:
            return f"Resumed, but still held by its {' and its '.join(queue.holds)}"
        return f"Resumed: {counted(queue.n_ready, 'item')} ready"

    return _one_click(request, code, "pause", act)


@require_POST
def promote(request: ConsoleRequest, code: str) -> HttpResponse:
    queue, form = viewed_queue(request.actor, code), PromoteForm(request.POST)
    if not form.submit(
        lambda values: control.promote_items(request.actor, code, parse(PromoteInput, values))
    ):
        return _refuse(request, queue, "promote", form)
    return _reply(
        request, queue, "promote", said=f"Promoted {counted(form.result, 'item')}", form=PromoteForm()
    )


@require_POST
def save_policy(request: ConsoleRequest, code: str, slug: str) -> HttpResponse:
    if slug not in POLICY_FORMS:
        raise Http404
    kind, part = POLICY_FORMS[slug], slug.replace("-", "_")
    form = kind(viewed_queue(request.actor, code), request.POST)
    if form.submit(lambda values: form.save(request.actor, values, values.pop("seen"))):
        return _reply(
            request, form.result, part, said=f"{kind.title} saved", form=kind(form.result), saved=True
        )
    if isinstance(form.refusal, StaleVersion):
        form.show_newer(kind(viewed_queue(request.actor, code)).initial)
    return _refuse(request, form.queue, part, form)


@require_http_methods(["GET", "POST"])
def clear_policy(request: ConsoleRequest, code: str, slug: str) -> HttpResponse:
    if slug not in CLEARED_BY:
        raise Http404
    queue, kind, clear = viewed_queue(request.actor, code), POLICY_FORMS[slug], CLEARED_BY[slug]
    seen = {"seen": kind.policy.tag(queue)}
    context: dict[str, Any] = {"slug": slug, "limits": limits(queue)}
    if request.method == "GET":
        return _reply(request, queue, "clear", form=ClearForm(initial=seen), **context)
    form = ClearForm(request.POST)
    if form.submit(lambda values: clear(request.actor, code, values["seen"], typed_name=values["name"])):
        return _reply(request, queue, said=f"{kind.title}: no limit is in force", cleared=kind(form.result))
    if isinstance(form.refusal, StaleVersion):
        form.show_newer(seen)
    return _refuse(request, queue, "clear", form, **context)


@require_POST
def resolve_key(request: ConsoleRequest, code: str) -> HttpResponse:
    queue = viewed_queue(request.actor, code)
    try:
        found = activity.resolve_dedup_key(queue, parse(DedupKeyInput, {"key": request.POST.get("key")}))
    except QueueControlError as error:
        return _reply(request, queue, status=error.status, said=error.message)
    said = f"The key is held by {counted(len(found.items), 'item')}" if found.items else "The key is free"
    return _reply(request, queue, "dedup_key", said=said, found=found)


@require_POST
def release_key(request: ConsoleRequest, code: str) -> HttpResponse:
    def act() -> str:
        release = parse(ReleaseInput, filled({name: request.POST.get(name) for name in ("key", "item_key")}))
        count = control.release_dedup_key(request.actor, code, release)
        return f"Released the key from {counted(count, 'item')}"

    return _one_click(request, code, "", act)


@require_http_methods(["GET", "POST"])
def trim_events(request: ConsoleRequest, code: str) -> HttpResponse:
    """The confirmation binds to the events that there were when it was shown."""
    queue, confirmed = viewed_queue(request.actor, code), request.method == "POST"
    form = TrimForm(
        request.POST if confirmed else {"keep": request.GET.get("keep"), "through": queue.event_last}
    )
    if not form.submit(lambda values: parse(TrimInput, values)):
        return _refuse(request, queue, "", form)
    trim: TrimInput = form.result
    if not confirmed:
        total = activity.event_count(queue)
        return _reply(request, queue, "trim", trim=trim, total=total, removed=max(total - trim.keep, 0))
    return _one_click(
        request,
        code,
        "",
        lambda: f"Trimmed {counted(control.trim_events(request.actor, code, trim), 'event')}",
    )
