"""The URL and JSON body of an HTTP trigger, parsed once and filled for each item."""

import re
from typing import Any
from urllib.parse import quote

from pydantic_core import to_json
from yarl import URL

from queues.errors import Invalid
from queues.limits import CONTENT_DEPTH
from queues.outbound.addresses import parse_url
from queues.triggers.placeholder import Placeholder, parse

ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")
STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
# Some servers decode %2F before they resolve dots, so quoting alone doesn't keep a value in place.
DOT_SEGMENT = re.compile(r"(^|[/\\])\.\.?([/\\;]|$)")


def validate(url: str, body: Any) -> None:
    """Raise Invalid, naming the field, unless both templates are well formed."""
    columns(url, body)


def columns(url: str, body: Any) -> list[str]:
    """The columns that the content must have, in order of first use."""
    placeholders = UrlTemplate(url).placeholders + BodyTemplate(body).placeholders
    return list(dict.fromkeys(each.column for each in placeholders if not each.optional))


class UrlTemplate:
    def __init__(self, template: str) -> None:
        template = template.strip()
        origin = match[0] if (match := ORIGIN.match(template)) else template
        if "{" in origin or "}" in origin:
            raise Invalid(
                "A URL starts with a fixed http(s)://host. Placeholders follow the host.", field="url"
            )
        try:
            self._origin = str(parse_url(origin))
        except Invalid as error:
            raise Invalid(error.message, field="url") from None
        self._path: list[str | Placeholder] = []
        self._query: list[str | Placeholder] = []
        self._split(parse(template[len(origin) :], "url"))
        self.placeholders = [part for part in self._path + self._query if isinstance(part, Placeholder)]
        self._fixed = None if self.placeholders else self._filled({})

    def fill(self, content: dict[str, Any]) -> URL:
        return self._fixed or self._filled(content)

    def _split(self, parts: list[str | Placeholder]) -> None:
        for part in parts:
            if isinstance(part, Placeholder):
                (self._query or self._path).append(part)
                continue
            text, fragment, _ = part.partition("#")
            text = quote(STRAY_PERCENT.sub("%25", text), safe="%/?:@!$&'()*+,;=[]", errors="replace")
            path, mark, query = ("", "", text) if self._query else text.partition("?")
            self._path.append(path)
            if mark or query:
                self._query.append(mark + query)
            if fragment:
                return

    def _filled(self, content: dict[str, Any]) -> URL:
        path = (part if isinstance(part, str) else _segment(part, content) for part in self._path)
        query = (part if isinstance(part, str) else quote(part.text(content), "") for part in self._query)
        return URL("".join((self._origin, *path, *query)), encoded=True)


def _segment(placeholder: Placeholder, content: dict[str, Any]) -> str:
    text = placeholder.text(content)
    if not text.strip() or DOT_SEGMENT.search(text):
        raise placeholder.misfit(text, "usable as one part of the URL's path")
    return quote(text, "")


class BodyTemplate:
    """Any JSON value. Its strings may hold placeholders; its keys are literal."""

    def __init__(self, template: Any) -> None:
        self.placeholders: list[Placeholder] = []
        self._pieces: list[bytes | Placeholder | list[str | Placeholder]] = []
        try:
            self._add(template, depth=0)
        except ValueError as error:
            raise Invalid(f"The body is not JSON: {error}", field="body") from None

    def fill(self, content: dict[str, Any]) -> bytes:
        filled = []
        for piece in self._pieces:
            if isinstance(piece, bytes):
                filled.append(piece)
            elif isinstance(piece, Placeholder):
                filled.append(piece.json(content))
            else:
                texts = (part if isinstance(part, str) else part.text(content) for part in piece)
                filled.append(to_json("".join(texts)))
        return b"".join(filled)

    def _add(self, value: Any, depth: int) -> None:
        if depth > CONTENT_DEPTH:
            raise Invalid(f"The body is nested more than {CONTENT_DEPTH} deep.", field="body")
        if isinstance(value, dict):
            self._add_members(b"{", [(to_json(str(k)) + b":", v) for k, v in value.items()], b"}", depth)
        elif isinstance(value, list):
            self._add_members(b"[", [(b"", member) for member in value], b"]", depth)
        elif isinstance(value, str):
            self._add_text(value)
        elif (literal := to_json(value)) in (b"NaN", b"Infinity", b"-Infinity"):
            raise ValueError(f"{literal.decode()} is not a number")
        else:
            self._pieces.append(literal)

    def _add_members(self, start: bytes, members: list[tuple[bytes, Any]], end: bytes, depth: int) -> None:
        self._pieces.append(start)
        for index, (label, member) in enumerate(members):
            self._pieces.append(b"," + label if index else label)
            self._add(member, depth + 1)
        self._pieces.append(end)

    def _add_text(self, text: str) -> None:
        text.encode()  # Raises for a lone surrogate.
        parts = parse(text, "body")
        placeholders = [part for part in parts if isinstance(part, Placeholder)]
        self.placeholders += placeholders
        self._pieces.append(placeholders[0] if placeholders and len(parts) == 1 else parts)
