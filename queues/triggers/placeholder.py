"""`{Column}` and `{Column|number}`: where a template takes a value from the content."""

import re
import reprlib
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic_core import to_json

from queues.errors import Invalid
from queues.triggers.run import BusinessError

TOKEN = re.compile(r"(\\[{}]|\{[^{}]*\}|[{}])")
NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "1"), "true"),
    **dict.fromkeys(("false", "no", "n", "0"), "false"),
}
CONVERSIONS = ("text", "number", "boolean")


@dataclass(frozen=True, slots=True)
class Placeholder:
    column: str
    conversion: str = ""
    optional: bool = False

    def text(self, content: dict[str, Any]) -> str:
        """The value as part of a longer text."""
        value = self._value(content)
        text = value if isinstance(value, str) else "" if value is None else to_json(value).decode()
        if self.conversion in ("", "text"):
            return text
        word = text.strip().lower()
        if self.optional and not word:
            return ""
        if self.conversion == "number":
            if not NUMBER.fullmatch(word):
                raise self.misfit(text, "a number, such as 1234.50")
            return str(Decimal(word))  # A float would change long ids and amounts.
        if word not in BOOLEANS:
            raise self.misfit(text, "true or false (or yes, no, 1, 0)")
        return BOOLEANS[word]

    def json(self, content: dict[str, Any]) -> bytes:
        """The value as a whole JSON value."""
        if not self.conversion:
            return to_json(self._value(content))
        text = self.text(content)
        if self.optional and not text:
            return b"null"
        return to_json(text) if self.conversion == "text" else text.encode()

    def misfit(self, text: str, wanted: str) -> BusinessError:
        found = f"holds {reprlib.repr(text)}" if text.strip() else "is empty"
        return BusinessError(f"The column “{self.column}” must be {wanted}, but {found}.")

    def _value(self, content: dict[str, Any]) -> Any:
        if self.column not in content and not self.optional:
            raise BusinessError(f"The column “{self.column}” is missing.")
        return content.get(self.column)


def parse(template: str, field: str) -> list[str | Placeholder]:
    """Split `template` into literal texts and placeholders. An error names `field`."""
    parts: list[str | Placeholder] = []
    for index, token in enumerate(TOKEN.split(template)):
        if index % 2 == 0:
            parts.append(token)
        elif token[0] == "\\":
            parts.append(token[1])
        elif len(token) == 1:
            raise Invalid(
                f"A “{token}” has no partner. Write {{Column}}, or \\{token} for a brace.", field=field
            )
        else:
            parts.append(_placeholder(token, field))
    return [part for part in parts if part]


def _placeholder(token: str, field: str) -> Placeholder:
    column, bar, suffix = (word.strip() for word in token[1:-1].rpartition("|"))
    if not bar:
        column, suffix = suffix, ""
    conversion = suffix.removesuffix("?")
    if not column:
        raise Invalid(f"The placeholder {token} names no column.", field=field)
    if bar and conversion not in CONVERSIONS:
        raise Invalid(f"The placeholder {token} must end in |text, |number or |boolean.", field=field)
    return Placeholder(column, conversion, optional=suffix != conversion)
