from typing import Any
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from batches.inputs import BatchFilter
from batches.models import Batch, Status
from batches.reports import batches, deliveries, results
from batches.transfers import attachment
from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.choices import queue_choices, trigger_name
from queues.console.forms import asked
from queues.engine import clock
from queues.inputs.paging import Paging
from queues.models import Item, Role, State
from queues.outbound.addresses import parse_url
from queues.reports import failures
from queues.reports.why import why_queue

TRIAL_ROWS_SHOWN = 20
DELIVERIES_SHOWN = Paging(limit=10)


@require_GET
def listing(request: ConsoleRequest) -> HttpResponse:
    actor, wanted = request.actor, asked(BatchFilter, request.GET)
    page = batches.list_batches(actor, request.GET.get("queue"), wanted)
    operated = scope.queues(actor, Role.OPERATOR)
    context = {
        "page": page,
        "rows": [(batch, batch.group.totals, badge_of(batch)) for batch in page.rows],
        "wanted": wanted,
        "queues": queue_choices(actor, Role.VIEWER),
        "may_operate": operated.exists(),
        "may_run_sample": not page.rows and operated.filter(is_default=True).exists(),
    }
    return render(request, "batches/list.html", context)


@require_GET
def show(request: ConsoleRequest, batch_id: UUID) -> HttpResponse:
    actor = request.actor
    batch = batches.get_batch(actor, batch_id)
    group, queue, url = batch.group, batch.queue, batch.settings.on_done_webhook_url
    waiting = group.n_ready and not group.holding
    causes = failures.causes(actor, group=group) if group.n_failed else []
    context = {
        "batch": batch,
        "group": group,
        "badge": badge_of(batch),
        "path": batch.get_absolute_url(),
        "items": f"/items?queue={queue.code}&batch={batch.uuid}",
        "review": f"/review?queue={queue.code}&batch={batch.uuid}",
        "why": why_queue(queue, actor) if waiting else None,
        "causes": causes,
        "open_reviews": failures.OPEN_REVIEWS,
        "any_to_review": any(cause.needing_review for cause in causes),
        "trial": _trial(batch) if batch.on_trial else [],
        "trigger": batch.trigger and trigger_name(actor, batch.trigger),
        "on_done_trigger": batch.on_done_trigger and trigger_name(actor, batch.on_done_trigger),
        "receiver": url and parse_url(url).host,
        "deliveries": deliveries.list_deliveries(actor, batch_id, DELIVERIES_SHOWN).rows if url else [],
        **_progress(batch),
        **_rights(actor, batch),
    }
    return render(request, "batches/batch.html", context)


@require_GET
def download(
    request: ConsoleRequest, batch_id: str, part: str, form: results.Format
) -> StreamingHttpResponse:
    report = results.results if part == "results" else results.failed_rows
    return attachment(report(request.actor, batch_id, form))


@require_GET
def skipped(request: ConsoleRequest, batch_id: UUID) -> StreamingHttpResponse:
    return attachment(results.skipped(request.actor, batch_id))


def badge_of(batch: Batch) -> tuple[str, str]:
    """A colour and a word."""
    if batch.status == Status.CANCELED:
        return ("error", "Refused") if batch.stored_error else ("canceled", "Canceled")
    if not batch.group.accepted_at:
        return "info", "Importing"
    if batch.on_trial or batch.group.paused:
        return "paused", "Trial" if batch.on_trial else "Paused"
    if batch.is_open and batch.queue.holds:
        return "held", "Queue held"
    colours = {Status.PENDING: "waiting", Status.RUNNING: "running", Status.COMPLETE: "completed"}
    return colours[batch.status], batch.status.label


def _progress(batch: Batch) -> dict[str, Any]:
    group, totals = batch.group, batch.group.totals
    left = group.n_unfinished + (group.staged if group.accepted_at else 0)
    moving = batch.is_open and not (group.holding or batch.on_trial or batch.queue.holds)
    rate = batches.runs_a_second(batch) if moving or group.finished_at else None
    started, finished = group.started_at, group.finished_at
    return {
        "totals": totals,
        "ended": totals["requested"] - left,
        "waiting": group.n_ready + group.n_delayed + group.n_blocked,
        "removed": sum(group.removed.get(f"n_{state}", 0) for state in ("completed", "failed", "canceled")),
        "read_percent": int(batch.read_fraction * 100),
        "rate": rate and (f"{rate:,.0f}/s" if rate >= 10 else f"{rate * 60:,.0f}/min"),
        "left_ms": left / rate * 1000 if rate and moving else None,
        "took_ms": clock.elapsed_ms(started, finished or clock.now()) if started else None,
    }


def _trial(batch: Batch) -> list[Item]:
    shown: list[Item] = []
    for state in (State.FAILED, State.COMPLETED):
        ended = Item.objects.filter(group=batch.group, state=state).defer("stored_content").order_by("id")
        shown += ended[: TRIAL_ROWS_SHOWN - len(shown)]
    return sorted(shown, key=lambda item: item.pk)


def _rights(actor: Actor, batch: Batch) -> dict[str, bool]:
    roles = {"may_review": Role.REVIEWER, "may_operate": Role.OPERATOR, "may_manage": Role.MANAGER}
    return {name: scope.has_role(actor, batch.queue, role) for name, role in roles.items()}
