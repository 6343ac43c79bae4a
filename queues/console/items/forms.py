import json
from typing import Any

from django import forms

from queues.access import scope
from queues.access.actor import Actor
from queues.console.choices import offer, queue_choices, trigger_choices
from queues.console.forms import OperationForm
from queues.console.json_fields import JsonField
from queues.engine.add import CommitType
from queues.inputs.items import PRIORITIES
from queues.models import Item, OnChildFailure


def _moment(label: str, help_text: str) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, format="%Y-%m-%dT%H:%M:%S")
    return forms.DateTimeField(label=label, help_text=help_text, required=False, widget=widget)


class ItemForm(OperationForm):
    content = JsonField(initial="{}", help_text="A JSON object. The trigger or performer receives it.")
    reference = forms.CharField(required=False, help_text="Your own name for it.")
    priority = forms.ChoiceField(choices=[(name, name) for name in PRIORITIES], initial="Normal")
    defer_date = _moment("Defer until", "It won't start earlier.")
    due_date = _moment("Due", "Within a priority, the earliest starts first.")


class EditItemForm(ItemForm):
    version = forms.IntegerField(widget=forms.HiddenInput)

    @staticmethod
    def stored(item: Item) -> dict[str, Any]:
        return {
            "version": item.version,
            "content": json.dumps(item.content, indent=2, ensure_ascii=False),
            "reference": item.reference,
            "priority": item.get_priority_display(),
            "defer_date": item.defer_at and item.defer_at.replace(microsecond=0),
            "due_date": item.due_at and item.due_at.replace(microsecond=0),
        }


class QueueChoiceForm(OperationForm):
    queue = forms.ChoiceField()

    def __init__(self, data: Any, actor: Actor, queue_code: str | None) -> None:
        default = scope.queues(actor, *scope.MAY_ADD).filter(is_default=True).values_list("code", flat=True)
        super().__init__(data, initial={"queue": queue_code or default.first()})
        offer(self, "queue", queue_choices(actor, *scope.MAY_ADD))


class NewItemForm(QueueChoiceForm, ItemForm):
    trigger_id = forms.ChoiceField(label="Trigger", required=False)
    dedup_key = forms.CharField(
        label="Deduplication key",
        required=False,
        help_text="While an item with this key is unfinished, no second one is added.",
    )
    depends_on = forms.CharField(
        required=False,
        widget=forms.Textarea({"class": "mono", "rows": 2}),
        help_text="The keys of the items that must complete first, one on each line.",
    )
    on_child_failure = forms.ChoiceField(
        label="If one of those fails",
        required=False,
        choices=[
            (OnChildFailure.WAIT, "Wait until it is retried and completes"),
            (OnChildFailure.FAIL, "Fail this item too"),
            (OnChildFailure.IGNORE, "Run anyway"),
        ],
    )

    def __init__(self, data: Any, actor: Actor, queue_code: str | None) -> None:
        super().__init__(data, actor, queue_code)
        offer(self, "trigger_id", [("", "The queue’s own"), *trigger_choices(actor)])

    def clean_depends_on(self) -> list[str]:
        return self.cleaned_data["depends_on"].replace(",", " ").split()


class NewItemsForm(QueueChoiceForm):
    items = JsonField(
        initial='[\n  {"content": {}, "reference": "", "priority": "Normal"}\n]',
        help_text="A JSON array of up to 15,000 items. For a CSV or Excel file, start a batch instead.",
    )
    commit_type = forms.ChoiceField(
        label="If an item is refused",
        choices=[
            (CommitType.PROCESS_ALL_INDEPENDENTLY, "Add all the others"),
            (CommitType.STOP_ON_FIRST_FAILURE, "Add those before it, and stop"),
            (CommitType.ALL_OR_NOTHING, "Add nothing"),
        ],
    )

    def keep_only(self, indexes: list[int]) -> None:
        kept = [json.dumps(self.cleaned_data["items"][index], ensure_ascii=False) for index in indexes]
        text = "[\n  " + ",\n  ".join(kept) + "\n]"
        # A refused item may hold a lone surrogate, which a page can carry only as its JSON escape.
        self.data = {**self.cleaned_data, "items": text.encode(errors="backslashreplace").decode()}
