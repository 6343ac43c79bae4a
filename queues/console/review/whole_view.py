"""Acting on every item of an inbox, through a bulk action and its confirmation."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from queues.access.requests import ConsoleRequest
from queues.console.items.bulk_forms import BulkForm
from queues.console.review.forms import AssignForm, CorrectionForm
from queues.console.review.inbox import inbox_in
from queues.inputs.bulk_actions import BulkActionInput
from queues.inputs.review import BulkReview
from queues.models import Item
from queues.operations.bulk.actions import start_bulk_action
from queues.operations.bulk.kind import find_kind


class BulkAssignForm(BulkForm, AssignForm, kind="assign"):
    def prepare(self) -> None:
        self.offer(queue.pk for queue in self.queues)


class BulkCorrectionForm(BulkForm, CorrectionForm, kind="correct"):
    def prepare(self) -> None:
        chunk = self.action.chunks.first()
        sample = Item.objects.filter(pk=chunk.seen[0][0], queue__in=self.queues).first() if chunk else None
        self.lay_out(sample.content if sample else {})

    def parameters(self, values: dict[str, Any]) -> dict[str, Any]:
        return self.correction()


@require_POST
def start(request: ConsoleRequest, name: str) -> HttpResponse:
    kind, inbox = find_kind(name), inbox_in(request, request.GET)
    parameters = {"onlyOpen": True} if issubclass(kind.parameters, BulkReview) else {}
    action = start_bulk_action(
        request.actor, BulkActionInput(kind=kind.name, filter=inbox.filter, parameters=parameters)
    )
    return redirect(f"/items/bulk/{action.uuid}")
