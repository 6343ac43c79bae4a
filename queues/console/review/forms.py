import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from django import forms

from queues.access import reviewers
from queues.console import choices
from queues.console.forms import OperationForm
from queues.errors import Invalid

FIELDS_SHOWN = 200
VALUE_CHARS = 20_000


class AssignForm(OperationForm):
    reviewers = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick several to spread the items evenly.",
        error_messages={"required": "Choose at least one reviewer."},
    )

    def offer(self, queue_ids: Iterable[int]) -> None:
        eligible = reviewers.of_queues(queue_ids)
        choices.offer(self, "reviewers", [(user.username, user.username) for user in eligible])


class Row(NamedTuple):
    """One field of the content. A text stays a text; any other value is edited as JSON."""

    name: str
    is_text: bool
    # What the box held when the form opened. Only what differs from it is a correction.
    shown: str
    hint: str


class CorrectionForm(OperationForm):
    """It carries its own rows, so a value keeps its field whatever has become of the content."""

    template_name = "review/_correction.html"

    rows = forms.JSONField(widget=forms.HiddenInput, required=False)
    version = forms.IntegerField(widget=forms.HiddenInput, required=False)
    new_name = forms.CharField(label="Name", required=False)
    new_value = forms.CharField(label="Value", required=False, strip=False)
    new_type = forms.ChoiceField(
        label="Type", required=False, choices=[("text", "Text"), ("json", "Number or JSON")]
    )

    def lay_out(self, content: dict[str, Any], version: int | None = None) -> None:
        """Without a version it serves many items, and `content` is a sample."""
        self.listed = (
            _posted_rows(self.data) if self.is_bound else _rows_of(content, prefilled=version is not None)
        )
        self.some_left_out = len(self.listed) < len(content)
        self.initial = {**self.initial, "rows": self.listed, "version": version}
        for number, row in enumerate(self.listed):
            widget = forms.Textarea if _is_long(row.shown) else forms.TextInput
            self.fields[f"value{number}"] = forms.CharField(
                label=row.name or "(no name)",
                required=False,
                strip=False,
                initial=row.shown,
                widget=widget({"placeholder": row.hint, "class": "" if row.is_text else "mono"}),
            )
            self.fields[f"remove{number}"] = forms.BooleanField(
                required=False, widget=forms.CheckboxInput({"aria-label": f"Remove {row.name}"})
            )

    def pairs(self) -> Iterator[tuple[forms.BoundField, forms.BoundField]]:
        return ((self[f"value{number}"], self[f"remove{number}"]) for number in range(len(self.listed)))

    def correction(self) -> dict[str, Any]:
        values, changed, removed = self.cleaned_data, {}, []
        for number, row in enumerate(self.listed):
            text = _lines(values[f"value{number}"])
            if values[f"remove{number}"]:
                removed.append(row.name)
            elif text != _lines(row.shown):
                changed[row.name] = text if row.is_text else _json(text, f"value{number}")
        if name := values["new_name"]:
            text = values["new_value"]
            changed[name] = _json(text, "new_value") if values["new_type"] == "json" else text
        elif values["new_value"]:
            raise Invalid("Name the new field.", fields={"new_name": "Name the new field."})
        return {"set": changed, "remove": removed}


def _rows_of(content: dict[str, Any], *, prefilled: bool) -> list[Row]:
    rows = []
    for name, value in list(content.items())[:FIELDS_SHOWN]:
        is_text = isinstance(value, str)
        text = value if is_text else json.dumps(value, ensure_ascii=False, indent=2)
        if not prefilled:
            rows.append(Row(name, is_text, "", f"Unchanged, such as {text[:40]}" if text else "Unchanged"))
        elif len(text) <= VALUE_CHARS:
            rows.append(Row(name, is_text, text, ""))
    return rows


def _posted_rows(data: Mapping[str, Any]) -> list[Row]:
    try:
        rows = json.loads(str(data.get("rows") or "[]"))[:FIELDS_SHOWN]
        return [Row(str(name), bool(is_text), str(shown), str(hint)) for name, is_text, shown, hint in rows]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Invalid("This form is damaged. Open it again.") from None


def _json(text: str, field: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        message = 'This field holds JSON, such as 1500.5, true, null or "a text in quotes".'
        raise Invalid(message, fields={field: message}) from None


def _is_long(text: str) -> bool:
    return len(text) > 80 or "\n" in _lines(text)


def _lines(text: str) -> str:
    """A browser sends every line break as CRLF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
