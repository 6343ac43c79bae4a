from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from queues.access.requests import ConsoleRequest
from queues.console.catalogue.forms import DeletionForm
from queues.console.choices import offer, queue_choices
from queues.console.forms import filled
from queues.inputs.queues import Deletion
from queues.models import Role
from queues.operations.queue_deletion import delete_queue, preview_deletion


def delete(request: ConsoleRequest, q: str) -> HttpResponse:
    preview = preview_deletion(request.actor, q)
    queue = preview.queue
    form = DeletionForm(request.POST or None, initial={"items": "move"})
    form.fields["items"].required = bool(preview.items)
    offer(
        form,
        "to",
        [("", "The default queue"), *queue_choices(request.actor, Role.OPERATOR, but=queue, value="uuid")],
    )

    def submit(values: dict[str, Any]) -> bool:
        confirmed = values.pop("confirmed")
        if values["items"] != "move":
            del values["to"]
        return delete_queue(request.actor, queue.uuid, Deletion(**filled(values)), at_most=confirmed)

    if form.submit(submit):
        rest = "" if form.result else " Its remaining items follow in the background."
        messages.success(request, f"Deleted the queue “{queue}”.{rest}")
        return redirect("/queues")
    context = {"form": form, "queue": queue, "preview": preview}
    return render(request, "queues/delete.html", context, status=form.status)
