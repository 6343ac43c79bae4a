"""The two steps of a new batch: send a file, then check its preview and start it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods
from pydantic import ValidationError

from batches import access
from batches.console.forms import MAPPED, SourceForm, StartForm
from batches.inputs import Layout
from batches.intake import Table, open_table
from batches.models import Batch, Upload
from batches.operations import create
from batches.reports import preview, results
from batches.transfers import attachment, uploaded
from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.forms import filled
from queues.errors import Invalid, QueueControlError
from queues.models import Role

COLUMNS_SHOWN = 50
READING_FIELDS = (*Layout.model_fields, *MAPPED, "mapped_for", "date_order", "queue", "batch_size")


@require_http_methods(["GET", "POST"])
def choose_file(request: ConsoleRequest) -> HttpResponse:
    previous = _previous(request)
    queue = previous.queue.code if previous else request.GET.get("queue")
    form = SourceForm(request.actor, request.POST or None, request.FILES or None, initial={"queue": queue})
    way = request.GET.get("from")
    field = form[{"paste": "csv_data", "url": "csv_url"}.get(way or "", "file")]
    field.field.required = True
    if form.submit(
        lambda values: create.receive_upload(request.actor, form.source(values), uploaded(request))
    ):
        query = filled({"queue": form.cleaned_data["queue"], "again": previous and previous.uuid})
        return redirect(f"/batches/new/{form.result.uuid}?{urlencode(query)}")
    context = {"form": form, "field": field, "previous": previous}
    return render(request, "batches/new.html", context, status=form.status)


@require_http_methods(["GET", "POST"])
def review(request: ConsoleRequest, upload_id: UUID) -> HttpResponse:
    if started := access.started_from(request.actor, upload_id):
        return redirect(started)
    upload, previous = access.find_upload(request.actor, upload_id), _previous(request)
    form = StartForm(request.actor, (request.POST or request.GET).dict(), previous)
    context: dict[str, Any] = {"form": form, "upload": upload, "previous": previous}

    def start(values: dict[str, Any]) -> Batch:
        queue = scope.find_queue(request.actor, values["queue"], Role.OPERATOR)
        with _table(form, upload) as table:
            if not form.offer_columns(table.headers, queue):
                raise Invalid("The file's columns have changed with its layout. Check them and start again.")
        return create.start_upload(request.actor, values["queue"], upload_id, form.settings(table.headers))

    if request.method == "GET":
        form.submit(lambda _: context.update(_previewed(request, form, upload)))
    elif form.submit(start):
        return redirect(form.result)
    else:
        with suppress(QueueControlError, ValidationError):
            context |= _previewed(request, form, upload)
    return render(request, "batches/review.html", context, status=form.status)


@require_GET
def problems(request: ConsoleRequest, upload_id: UUID) -> StreamingHttpResponse:
    upload = access.find_upload(request.actor, upload_id)
    form = StartForm(request.actor, request.GET.dict(), None)

    def listed(values: dict[str, Any]) -> results.Download:
        with _table(form, upload) as table:
            settings = form.settings(table.headers)
        queue = scope.find_queue(request.actor, values["queue"], Role.OPERATOR)
        return preview.upload_problems(request.actor, queue, upload, settings)

    if not form.submit(listed):
        raise form.refusal or Invalid("The file can't be read with these settings.")
    return attachment(form.result)


def _previous(request: ConsoleRequest) -> Batch | None:
    batch_id = request.POST.get("again") or request.GET.get("again")
    return access.find_batch(request.actor, batch_id, Role.OPERATOR) if batch_id else None


@contextmanager
def _table(form: StartForm, upload: Upload) -> Iterator[Table]:
    layout = Layout(**filled({name: form.cleaned_data.get(name) for name in Layout.model_fields}))
    with upload.open() as file:
        try:
            table = open_table(file, layout.read_options)
        except Invalid as error:
            form.offer_layout(None, error.details.get("sheets", ()))
            raise
        form.offer_layout(table)
        yield table


def _previewed(request: ConsoleRequest, form: StartForm, upload: Upload) -> dict[str, Any]:
    queue = scope.find_queue(request.actor, form.values["queue"], Role.OPERATOR)
    with _table(form, upload) as table:
        form.offer_columns(table.headers, queue)
        settings = form.settings(table.headers)
        seen = preview.preview_table(request.actor, queue, table, settings, upload.digest)
    if "reference" in seen.columns:
        form.values["reference"] = str(seen.headers.index(seen.columns["reference"]))
    before = (form.previous.headers if form.previous else None) or seen.headers
    return {
        "preview": seen,
        "settings": settings,
        "trigger": access.trigger_for(request.actor, queue, settings),
        "headers": seen.headers[:COLUMNS_SHOWN],
        "rows": [(row.line, row.cells[:COLUMNS_SHOWN]) for row in seen.first_rows],
        "earlier": seen.same_file_as and access.find_batch(request.actor, seen.same_file_as, Role.VIEWER),
        "added": [header for header in seen.headers if header not in before],
        "removed": [header for header in before if header not in seen.headers],
        "holds_failed_rows": results.KEY_COLUMN in seen.headers,
        "reading": urlencode(filled({name: form.values.get(name) for name in READING_FIELDS})),
    }
