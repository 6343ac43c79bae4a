from typing import Any

from django import forms

from queues.access.actor import Actor
from queues.console.choices import folder_choices, keep_offering, offer
from queues.console.forms import OperationForm
from queues.console.json_fields import JsonValueField
from queues.inputs.triggers import LONGEST_TIMEOUT_MS, METHODS, TriggerOptions
from queues.models import Role, Trigger, TriggerKind
from queues.triggers.http import MASK

REPEATABLE = [
    (True, "Yes. The endpoint honours Idempotency-Key, or a second call does no harm"),
    (False, "No. After a timeout or a lost worker, send the item to review"),
]


class HeadersField(forms.CharField):
    """A header to a line. The mask stands for a stored value."""

    widget = forms.Textarea(
        {
            "class": "mono",
            "rows": 2,
            "spellcheck": "false",
            "autocomplete": "off",
            "placeholder": "Authorization: Bearer …",
        }
    )

    def clean(self, value: Any) -> dict[str, str | None]:
        headers: dict[str, str | None] = {}
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            name, colon, text = (part.strip() for part in line.partition(":"))
            if colon and name not in headers:
                headers[name] = None if text == MASK else text
            elif line.strip():
                raise forms.ValidationError(f"Line {number} must read “Name: value”, with a name of its own.")
        return headers


class TriggerForm(OperationForm):
    field_for = {"timeout_ms": "timeout"}

    version = forms.IntegerField(widget=forms.HiddenInput)
    name = forms.CharField(max_length=128)
    folder = forms.ChoiceField()
    description = forms.CharField(required=False)
    method = forms.ChoiceField(choices=[(method, method) for method in METHODS])
    url = forms.CharField(
        label="URL",
        widget=forms.TextInput(
            {"class": "mono", "placeholder": "https://api.example.com/invoices/{Invoice id}"}
        ),
    )
    headers = HeadersField(
        label="Secret headers",
        required=False,
        help_text="One “Name: value” to a line. Values are stored encrypted and never shown again: "
        f"{MASK} keeps one. Another host needs them typed afresh.",
    )
    body = JsonValueField(label="JSON body", help_text="Empty sends the item's content as it is.")
    timeout = forms.FloatField(
        label="Timeout (seconds)", min_value=0.001, max_value=LONGEST_TIMEOUT_MS // 1000
    )
    repeatable = forms.TypedChoiceField(
        label="Is this call safe to repeat?",
        choices=REPEATABLE,
        coerce=lambda answer: answer == "True",
        widget=forms.RadioSelect,
    )

    def __init__(self, data: Any, actor: Actor, trigger: Trigger | None = None) -> None:
        super().__init__(data, initial=stored_values(trigger))
        offer(self, "folder", folder_choices(actor, Role.MANAGER))
        if trigger is None:
            del self.fields["version"]
            return
        keep_offering(self, "folder", trigger.folder.path)
        if trigger.kind != TriggerKind.HTTP:
            self.fields = {name: self.fields[name] for name in ("version", "folder")}

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if "timeout" in values:
            values["timeout_ms"] = round(values.pop("timeout") * 1000)
        return values


def stored_values(trigger: Trigger | None) -> dict[str, Any]:
    if trigger is None:
        defaults = TriggerOptions()
        # Whether a call is safe to repeat has no default here: a wrong guess can pay an invoice twice.
        return {"folder": defaults.folder, "timeout": defaults.timeout_ms // 1000}
    seconds = trigger.timeout_ms / 1000
    return {
        **{name: getattr(trigger, name) for name in TriggerForm.base_fields if name != "timeout"},
        "folder": trigger.folder.path,
        "headers": "\n".join(f"{name}: {MASK}" for name in trigger.headers),
        "timeout": int(seconds) if seconds.is_integer() else seconds,
    }


class SampleForm(OperationForm):
    content = JsonValueField(label="An item's content", help_text="Fill in the values of one row.")
