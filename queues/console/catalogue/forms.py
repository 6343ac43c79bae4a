from typing import Any

from django import forms

from queues.access.actor import Actor
from queues.console.choices import (
    folder_choices,
    keep_offering,
    keep_offering_trigger,
    offer,
    queue_choices,
    trigger_choices,
)
from queues.console.forms import OperationForm
from queues.console.json_fields import JsonValueField
from queues.inputs.queues import QueueOptions
from queues.models import Queue, RetentionAction, Role
from queues.models.folder import SHARED
from queues.operations.queues import has_held_items
from queues.reports.queues import shape_queue

HIDDEN_PARENT = "~hidden"
RETENTION = [
    (RetentionAction.ARCHIVE, "Archive them"),
    (RetentionAction.DELETE, "Delete them"),
    (RetentionAction.NONE, "Keep them"),
]


class VersionedBreakerForm(OperationForm):
    version = forms.IntegerField(widget=forms.HiddenInput)
    breaker_threshold = forms.IntegerField(
        label="Breaker threshold",
        required=False,
        help_text="Application failures or timeouts in a row that hold the queue. Empty turns it off.",
    )


class BreakerForm(VersionedBreakerForm):
    # The forms beside this one move the version too. Only another threshold makes it stale.
    seen = forms.IntegerField(widget=forms.HiddenInput, required=False)


class QueueForm(VersionedBreakerForm):
    name = forms.CharField(max_length=128)
    code = forms.CharField(required=False, help_text="For URLs and the API. Empty makes one from the name.")
    description = forms.CharField(required=False, widget=forms.Textarea({"rows": 2}))
    folder = forms.ChoiceField(help_text="Roles in this folder reach the queue.")
    parent = forms.ChoiceField(
        label="Nested in", required=False, help_text="A hold there holds this queue too."
    )
    trigger_id = forms.ChoiceField(
        label="Trigger", required=False, help_text="Runs the items that name none."
    )
    priority = forms.IntegerField(help_text="0 to 1000. Higher queues get free workers first.")
    concurrency_limit = forms.IntegerField(required=False, help_text="Items at once. Empty means no limit.")
    cooldown_ms = forms.IntegerField(label="Cooldown (ms)", help_text="How long a deduplicated item rests.")
    max_retries = forms.IntegerField(help_text="0 to 50, for application failures and timeouts.")
    retry_delay_ms = forms.IntegerField(label="First retry delay (ms)", help_text="It doubles each time.")
    auto_retry = forms.BooleanField(label="Retry automatically", required=False)
    enforce_unique_reference = forms.BooleanField(
        label="Unique references", required=False, help_text="Refuse an item whose reference is already used."
    )
    encrypted = forms.BooleanField(
        label="Encrypt contents, results and errors",
        required=False,
        help_text="This is fixed once the queue has held an item.",
    )
    retention_days = forms.IntegerField(label="Days to keep finished items")
    retention_action = forms.ChoiceField(label="Older finished items", choices=RETENTION)
    stale_retention_days = forms.IntegerField(label="Days to keep unfinished items")
    stale_retention_action = forms.ChoiceField(label="Older unfinished items", choices=RETENTION)
    default = forms.BooleanField(
        label="Default queue", required=False, help_text="Gets items that name no queue."
    )
    compute_default = forms.BooleanField(
        required=False, help_text="Gets those of them that are compute work."
    )
    metadata = JsonValueField(help_text="A JSON object for your own programs.")

    def __init__(self, data: Any, actor: Actor, queue: Queue | None = None) -> None:
        super().__init__(data, initial=stored_values(actor, queue))
        offer(self, "trigger_id", [("", "None: performers claim the items"), *trigger_choices(actor)])
        offer(self, "parent", [("", "Nothing"), *queue_choices(actor, Role.MANAGER, but=queue, value="uuid")])
        offer(self, "folder", folder_choices(actor, Role.MANAGER))
        if queue is None:
            del self.fields["version"]
            return
        keep_offering_trigger(self, actor, queue.trigger)
        if parent := queue.parent:
            is_seen = self.initial["parent"] != HIDDEN_PARENT
            keep_offering(self, "parent", parent.name if is_seen else "A queue in another folder")
        if not actor.has_role_in(queue.folder_id, Role.MANAGER):
            del self.fields["folder"]
        self.fields["encrypted"].disabled = has_held_items(queue)

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        values["metadata"] = values.get("metadata") or {}
        for name in ("code", "parent", "trigger_id"):
            values[name] = values.get(name) or None
        if values["parent"] == HIDDEN_PARENT:
            del values["parent"]
        return values


def stored_values(actor: Actor, queue: Queue | None) -> dict[str, Any]:
    if queue is None:
        return QueueOptions().model_dump() | {"folder": SHARED, "metadata": None}
    values = shape_queue(actor, queue).model_dump(mode="json", by_alias=False)
    parent = values["parent"] or (HIDDEN_PARENT if queue.parent_id else None)
    return values | {"parent": parent, "metadata": queue.metadata or None}


class DeletionForm(OperationForm):
    items = forms.ChoiceField(
        label="Its items",
        choices=[
            ("move", "Move them to another queue"),
            ("delete", "Delete them for good"),
        ],
        widget=forms.RadioSelect,
    )
    to = forms.ChoiceField(label="Move them to", required=False)
    with_dependents = forms.BooleanField(label="If I delete them, cancel these items too", required=False)
    confirmed = forms.IntegerField(widget=forms.HiddenInput)
