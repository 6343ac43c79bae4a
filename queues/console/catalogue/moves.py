from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from queues.access.requests import ConsoleRequest
from queues.console.choices import offer, queue_choices
from queues.console.forms import OperationForm
from queues.console.items.bulk_forms import BulkForm
from queues.inputs.queues import Destination
from queues.models import Role
from queues.operations.moves import find_movable_group, move_group

CHOOSE = ("", "Choose a queue")


class MoveForm(OperationForm):
    to = forms.ChoiceField(
        label="Move to", help_text="Everyone with a role on that queue will see the items."
    )


class BulkMoveForm(BulkForm, MoveForm, kind="move"):
    def prepare(self) -> None:
        only_source = self.queues[0] if len(self.queues) == 1 else None
        offer(self, "to", [CHOOSE, *queue_choices(self.actor, Role.OPERATOR, but=only_source, value="uuid")])


def move_batch(request: ConsoleRequest, batch_id: str) -> HttpResponse:
    group = find_movable_group(request.actor, batch_id)
    form = MoveForm(request.POST or None)
    offer(form, "to", [CHOOSE, *queue_choices(request.actor, Role.OPERATOR, but=group.queue, value="uuid")])
    if form.submit(lambda values: move_group(request.actor, group.uuid, Destination(**values))):
        rest = "" if form.result else " Its remaining items follow in the background."
        messages.success(request, f"Moved the batch.{rest}")
        return redirect(f"/batches/{group.uuid}")
    context = {"form": form, "group": group, "batch_page": f"/batches/{group.uuid}"}
    return render(request, "queues/move_batch.html", context, status=form.status)
