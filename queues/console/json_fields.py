import json
from typing import Any

from django import forms


class JsonField(forms.Field):
    """Unlike Django's, it says where the text goes wrong, and takes `{}` as a value."""

    widget = forms.Textarea({"class": "mono", "rows": 8, "spellcheck": "false"})
    empty_values = [None]

    def to_python(self, value: Any) -> Any:
        try:
            return json.loads(value or "null")
        except (ValueError, RecursionError) as error:
            raise forms.ValidationError(f"This is not valid JSON: {error}.") from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(json.loads(initial), data)


class JsonValueField(JsonField):
    """Optional, and its initial value is the JSON value itself rather than its text."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(json.dumps(initial), data)

    def bound_data(self, data: Any, initial: Any) -> Any:
        return forms.fields.InvalidJSONInput(data or "")

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, forms.fields.InvalidJSONInput):
            return value
        return "" if value is None else json.dumps(value, indent=2, ensure_ascii=False)
