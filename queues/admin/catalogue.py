from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from queues.access.actor import Actor
from queues.admin.base import OperationAdmin
from queues.console.catalogue.forms import JsonValueField
from queues.console.triggers.forms import HeadersField, stored_values
from queues.inputs.queues import AdminQueueChanges, Deletion, QueueInput, Sharing
from queues.inputs.triggers import METHODS, TriggerChanges, TriggerInput, TriggerOptions
from queues.models import Queue, Trigger, TriggerKind
from queues.operations import control, queues, sharing, triggers
from queues.operations.queue_deletion import delete_queue
from queues.reports.queues import Lineage

INPUT_OF = {"is_default": "default", "is_compute_default": "compute_default", "trigger": "trigger_id"}
DLQ = ("dlq_auto_retry", "dlq_max_age_ms", "dlq_max_entries")


def _as_input(values: dict[str, Any]) -> dict[str, Any]:
    """Rows become the handles that inputs take."""
    handles = {
        "folder": lambda folder: folder.path,
        "parent": lambda queue: queue and str(queue.uuid),
        "trigger": lambda trigger: trigger and str(trigger.uuid),
        "code": lambda code: code or None,
        "metadata": lambda metadata: metadata or {},
    }
    return {
        INPUT_OF.get(name, name): handles[name](value) if name in handles else value
        for name, value in values.items()
        if name not in ("seen_version", "shared_with")
    }


class VersionedForm(forms.ModelForm):
    seen_version = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["seen_version"] = self.instance.version

    def _post_clean(self) -> None:
        """The operation validates. The model's own checks would refuse a new default beside the old one."""


class CatalogueAdmin(OperationAdmin):
    list_select_related = ["folder"]
    list_filter = ["folder"]
    ordering = ["name", "pk"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(deleted_at=None)


class QueueForm(VersionedForm):
    code = forms.CharField(required=False, help_text="Empty makes one from the name.")


@admin.register(Queue)
class QueueAdmin(CatalogueAdmin):
    form = QueueForm
    list_display = ["name", "code", "folder", "priority", "held_by", "n_ready", "n_active", "n_failed"]
    list_filter = ["folder", "encrypted", "dlq_auto_retry"]
    search_fields = ["name", "code"]
    readonly_fields = ["uuid", "uri", "created_at", "creator", "modified_at", "modifier", "console"]
    actions = ["pause", "resume"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        sections = {
            "Identity": "name code description folder parent is_default is_compute_default metadata",
            "Running": "trigger priority concurrency_limit cooldown_ms",
            "Failures": "max_retries auto_retry retry_delay_ms breaker_threshold",
            "Data": "enforce_unique_reference encrypted retention_action retention_days "
            "stale_retention_action stale_retention_days",
        }
        if obj:
            sections["Sharing"] = "shared_with"
            sections["DLQ: these retry and remove failed items with nobody looking"] = " ".join(DLQ)
            sections["Record"] = " ".join([*self.readonly_fields, "seen_version"])
        return [(title, {"fields": names.split()}) for title, names in sections.items()]

    @admin.display(description="Holds")
    def held_by(self, queue: Queue) -> str:
        return ", ".join(queue.holds)

    @admin.display(description="URI")
    def uri(self, queue: Queue) -> str:
        return Lineage(Actor.system()).uri(queue)

    @admin.action(description="Pause the selected queues")
    def pause(self, request: Any, selected: QuerySet[Queue]) -> None:
        for queue in selected:
            control.pause_queue(request.actor, queue.uuid)

    @admin.action(description="Resume the selected queues")
    def resume(self, request: Any, selected: QuerySet[Queue]) -> None:
        for queue in selected:
            control.resume_queue(request.actor, queue.uuid)

    @admin.display(description="In the console")
    def console(self, queue: Queue) -> str:
        links = '<a href="/queues/{0}/schedule">Schedule</a>, <a href="/queues/{0}/delete">delete…</a>'
        return format_html(links, queue.code)

    def create(self, actor: Actor, values: dict[str, Any]) -> Queue:
        return queues.create_queue(actor, QueueInput(**_as_input(values)))

    def update(self, actor: Actor, stored: Queue, changes: dict[str, Any], values: dict[str, Any]) -> None:
        wanted = AdminQueueChanges(version=values["seen_version"], **_as_input(changes))
        queue = queues.update_queue(actor, stored.uuid, wanted)
        before, after = set(queue.shared_with.all()), set(values["shared_with"])
        for folders, change in (
            (before - after, sharing.unshare_queue),
            (after - before, sharing.share_queue),
        ):
            for folder in folders:
                change(actor, queue.uuid, Sharing(folder=folder.path))

    def remove(self, actor: Actor, stored: Queue) -> None:
        delete_queue(actor, stored.uuid, Deletion())


class TriggerForm(VersionedForm):
    url = forms.CharField(label="URL", widget=forms.TextInput({"size": 80}))
    method = forms.ChoiceField(choices=[(method, method) for method in METHODS])
    headers = HeadersField(required=False, help_text="One “Name: value” to a line. The mask keeps a value.")
    body = JsonValueField()

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.kind != TriggerKind.HTTP:
            self.fields = {name: self.fields[name] for name in ("folder", "seen_version")}
        elif self.instance.pk:
            self.initial.update({name: stored_values(self.instance)[name] for name in ("headers", "body")})


@admin.register(Trigger)
class TriggerAdmin(CatalogueAdmin):
    form = TriggerForm
    list_display = ["name", "kind", "folder", "url", "repeatable", "exempt"]
    list_filter = ["kind", "folder", "exempt"]
    search_fields = ["name", "url"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        if obj and obj.kind != TriggerKind.HTTP:
            return ["folder", "seen_version"]
        return ["name", "url", *TriggerOptions.model_fields, "seen_version"]

    def create(self, actor: Actor, values: dict[str, Any]) -> Trigger:
        return triggers.create_trigger(actor, TriggerInput(**_as_input(values)))

    def update(self, actor: Actor, stored: Trigger, changes: dict[str, Any], values: dict[str, Any]) -> None:
        wanted = TriggerChanges(version=values["seen_version"], **_as_input(changes))
        triggers.update_trigger(actor, stored.uuid, wanted)

    def remove(self, actor: Actor, stored: Trigger) -> None:
        triggers.delete_trigger(actor, stored.uuid)
