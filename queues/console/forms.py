"""Forms collect values. The rules live in `queues.inputs`, and the refusals come from operations."""

from collections.abc import Callable, Mapping
from typing import Any

from django import forms
from django.http import HttpRequest, QueryDict
from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from queues.errors import Invalid, QueueControlError
from queues.inputs.base import Model, parse

PLAINER = {
    "Input should be greater than or equal to ": "Enter at least ",
    "Input should be less than or equal to ": "Enter at most ",
    "Input should be ": "Enter ",
    "String should have ": "Enter ",
}


class OperationForm(forms.Form):
    field_for: Mapping[str, str] = {}
    """The form's field for an input's field, where their names differ."""

    result: Any = None
    refusal: QueueControlError | None = None

    def submit(self, action: Callable[[dict[str, Any]], object]) -> bool:
        """Call `action` with the values. Keep its result, or show on the form why it was refused."""
        if not self.is_valid():
            return False
        try:
            self.result = action(dict(self.cleaned_data))
        except ValidationError as error:
            for fault in error.errors():
                name = ".".join(map(str, fault["loc"]))
                self._blame(name, fault["msg"].removeprefix("Value error, "))
        except QueueControlError as error:
            self.refusal = error
            for name, message in (error.details.get("fields") or {"": error.message}).items():
                self._blame(name, message)
        return not self.errors

    @property
    def status(self) -> int:
        if self.refusal:
            return self.refusal.status
        return Invalid.status if self.errors else 200

    def show_newer(self, stored: Mapping[str, Any]) -> None:
        """After a stale save: show what is stored beside what was typed, and take the new hidden version."""
        data: Any = self.data
        self.data = data = data.copy()
        for field in self:
            if field.name not in stored:
                continue
            value = stored[field.name]
            if field.is_hidden:
                data[field.html_name] = value
            elif field.field.has_changed(value, field.data):
                self.add_error(field.name, f"The saved value is now {_in_words(field.field, value)}.")

    def _blame(self, path: str, message: str) -> None:
        for jargon, words in PLAINER.items():
            if message.startswith(jargon):
                message = f"{words}{message.removeprefix(jargon).rstrip('.')}."
        head = path.partition(".")[0]
        name = head if head in self.fields else to_snake(head)
        name = self.field_for.get(name, name)
        if name in self.fields and not self[name].is_hidden:
            self.add_error(name, message)
        elif name:
            self.add_error(None, f"{name.replace('_', ' ').capitalize()}: {message}")
        else:
            self.add_error(None, message)


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def asked(model: type[Model], query: QueryDict) -> Model:
    """A page's query string as an input. A filter that was left blank doesn't count."""
    return parse(model, filled(query.dict()))


def filled(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values without the blank ones, so that an input's defaults apply."""
    return {name: value for name, value in values.items() if value not in (None, "")}


def _in_words(field: forms.Field, value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if value in (None, ""):
        return "empty"
    labels = {str(key): label for key, label in getattr(field, "choices", [])}
    return f"“{labels.get(str(field.prepare_value(value)), value)}”"
