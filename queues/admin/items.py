"""Items are read-only here. An action leads to the console's confirmation."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect

from queues.admin.base import ReadOnlyAdmin
from queues.errors import QueueControlError
from queues.inputs.base import parse
from queues.inputs.bulk_actions import BulkActionInput
from queues.inputs.item_filter import ItemFilter
from queues.inputs.items import PRIORITIES
from queues.models import FailureKind, Item, Queue, ReviewStatus, State
from queues.models.bulk_action import BulkAction
from queues.models.item import PAYLOADS
from queues.models.keys import format_key, parse_key
from queues.operations.bulk.actions import start_bulk_action
from queues.operations.bulk.kind import all_kinds
from queues.reports.item_matches import Matches
from queues.reports.items import RELATED
from queues.templatetags.components import json_block


def _filter(name: str, label: str, options: Callable[[], Any]) -> type[admin.SimpleListFilter]:
    class Choices(admin.SimpleListFilter):
        """Only offers its choices. `get_search_results` applies all the filters at once, by index."""

        parameter_name, title = name, label

        def lookups(self, request: Any, model_admin: Any) -> Any:
            return options()

        def queryset(self, request: Any, queryset: QuerySet[Item]) -> QuerySet[Item]:
            return queryset

    return Choices


FILTERS = (
    _filter("state", "state", lambda: State.choices),
    _filter("priority", "priority", lambda: [(name, name) for name in PRIORITIES]),
    _filter("failureKind", "failure kind", lambda: FailureKind.choices),
    _filter("reviewStatus", "review status", lambda: ReviewStatus.choices),
    _filter("queue", "queue", lambda: Queue.objects.filter(deleted_at=None).values_list("code", "name")),
)


@admin.register(Item)
class ItemAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "queue", "state", "priority", "attempt", "failure_kind", "created_at")
    list_filter = FILTERS
    list_select_related = ()
    ordering = ("-id",)
    sortable_by = ()
    search_fields = ("reference",)
    search_help_text = (
        "A key, a uniqueKey or a whole reference. The console also searches content and errors."
    )
    fieldsets = (
        (None, {"fields": ("key", "reference", "queue", "batch", "trigger", "state", "priority", "version")}),
        ("Times", {"fields": ("created_at", "defer_at", "due_at", "started_at", "ended_at")}),
        ("Attempt", {"fields": ("attempt", "unique_key", "failure_kind", "reviewer", "review_status")}),
        ("Data", {"fields": ("shown_content", "shown_result", "shown_error")}),
    )

    def get_queryset(self, request: Any) -> QuerySet[Item]:
        return Item.objects.defer(*PAYLOADS).prefetch_related(*RELATED).order_by("-id")

    def get_search_results(self, request: Any, queryset: QuerySet[Item], search_term: str) -> Any:
        values = {one.parameter_name: request.GET.get(one.parameter_name) for one in FILTERS}
        values["search" if parse_key(search_term) else "reference"] = search_term.strip()
        try:
            matches = Matches(request.actor, parse(ItemFilter, {n: v for n, v in values.items() if v}))
        except QueueControlError as error:
            raise IncorrectLookupParameters(error.message) from None
        return queryset.filter(id__among=matches.first(self.horizon(request)).ids), False

    def get_actions(self, request: Any) -> dict[str, Any]:
        kinds = [kind for kind in all_kinds().values() if kind.offered]
        return {kind.name: (type(self).start, kind.name, f"{kind.label}…") for kind in kinds}

    def start(self, request: Any, selected: QuerySet[Item]) -> HttpResponse:
        keys = [format_key(*row) for row in selected.prefetch_related(None).values_list("id", "nonce")]
        action = start_bulk_action(request.actor, BulkActionInput(kind=request.POST["action"], keys=keys))
        return redirect(f"/items/bulk/{action.uuid}?{urlencode({'next': request.get_full_path()})}")

    def view_on_site(self, item: Item) -> str:
        return f"/items/{item.key}"

    def batch(self, item: Item) -> str | None:
        return item.group.label if item.group else None

    @admin.display(description="Content")
    def shown_content(self, item: Item) -> str:
        return json_block(item.content, "Content")

    @admin.display(description="Result")
    def shown_result(self, item: Item) -> str:
        return json_block(item.result, "Result")

    @admin.display(description="Error")
    def shown_error(self, item: Item) -> str:
        return json_block(item.error, "Error")


@admin.register(BulkAction)
class BulkActionAdmin(ReadOnlyAdmin):
    list_display = ("created_at", "kind", "actor", "status", "total", "done", "n_skipped")
    list_filter = ("status",)
    exclude = ("cursor", "queue_ids")
