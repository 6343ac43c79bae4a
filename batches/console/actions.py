from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from batches.access import find_batch
from batches.console.forms import EndForm, FileForm
from batches.inputs import FileInput
from batches.operations import control, corrections, sample
from batches.transfers import uploaded
from queues.access.requests import ConsoleRequest
from queues.console.forms import posted
from queues.models import Role

SWITCHES: dict[str, Any] = {
    "pause": control.pause_batch,
    "resume": control.resume_batch,
    "archive": control.archive_batch,
    "unarchive": partial(control.archive_batch, archived=False),
}


@require_POST
def run_sample(request: ConsoleRequest) -> HttpResponse:
    return redirect(sample.run_sample_batch(request.actor))


@require_POST
def switch(request: ConsoleRequest, batch_id: str, verb: str) -> HttpResponse:
    SWITCHES[verb](request.actor, batch_id)
    return _back(request, batch_id)


@require_POST
def redeliver(request: ConsoleRequest, batch_id: UUID, webhook_id: str) -> HttpResponse:
    control.redeliver(request.actor, batch_id, webhook_id)
    return _back(request, batch_id)


@require_http_methods(["GET", "POST"])
def end(request: ConsoleRequest, batch_id: str, verb: str) -> HttpResponse:
    """The dialog that stops or deletes."""
    operation = control.stop_batch if verb == "stop" else control.delete_batch
    form = EndForm(posted(request))
    if form.submit(lambda values: operation(request.actor, batch_id, **values)):
        if verb == "stop":
            return _back(request, batch_id)
        messages.success(request, f"Deleted the batch “{form.result}”.")
        return HttpResponseClientRedirect("/batches") if request.htmx else redirect("/batches")
    batch = find_batch(request.actor, batch_id, Role.OPERATOR)
    group = batch.group
    context = {
        "batch": batch,
        "verb": verb,
        "form": form,
        "unstarted": group.n_unfinished - group.n_active + group.staged,
        "dependents": control.dependents_of(request.actor, batch),
    }
    return render(request, "batches/_end_dialog.html", context, status=form.status)


@require_http_methods(["GET", "POST"])
def correct(request: ConsoleRequest, batch_id: UUID) -> HttpResponse:
    batch = find_batch(request.actor, batch_id, Role.REVIEWER)
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    form.fields["file"].required = True
    if not form.submit(
        lambda _: corrections.correct_rows(request.actor, batch_id, FileInput(), uploaded(request))
    ):
        return render(request, "batches/correct.html", {"batch": batch, "form": form}, status=form.status)
    done = form.result
    text = f"Retried {done.retried:,} item{pluralize(done.retried)}, {done.corrected:,} with corrections."
    if done.skipped:
        messages.warning(request, f"{text} Skipped {done.skipped:,} that had moved on or can’t run again.")
    else:
        messages.success(request, text)
    return redirect(batch)


def _back(request: ConsoleRequest, batch_id: str | UUID) -> HttpResponse:
    """After an htmx action the page refreshes itself."""
    return HttpResponse(status=204) if request.htmx else redirect(f"/batches/{batch_id}")
