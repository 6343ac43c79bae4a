"""Who may ask for what, as docs/access.md states it."""

from dataclasses import dataclass, field, replace
from string import Template
from typing import Any
from urllib.parse import urlsplit

from django.urls import resolve

# Each role includes the one before. A performer stands apart, and the outsider manages another folder.
ADMIN = frozenset({"admin"})
MANAGER = ADMIN | {"manager"}
OPERATOR = MANAGER | {"operator"}
REVIEWER = OPERATOR | {"reviewer"}
VIEWER = REVIEWER | {"viewer"}
PERFORMER = ADMIN | {"performer"}
MAY_ADD = OPERATOR | PERFORMER
SIGNED_IN = VIEWER | {"performer", "outsider"}
ANYONE = SIGNED_IN | {"stranger"}
ITS_CLAIMANT = frozenset({"performer"})
ITS_OWNER = frozenset({"operator"})


@dataclass(frozen=True)
class File:
    name: str
    text: str


@dataclass(frozen=True)
class Rule:
    """A request that succeeds for `allowed`, and is refused for everyone else."""

    request: str
    allowed: frozenset[str]
    body: Any = None
    # Whether success changes something. By default, anything but a GET does.
    changes: bool | None = None
    # What someone may get in place of the usual refusal.
    or_refused: tuple[int, ...] = ()
    # What success is, where it isn't a status below 400.
    answers: int | None = None
    headers: dict[str, str] = field(default_factory=dict)

    def __str__(self):
        return f"{self.request} {self.tool}".strip()

    @property
    def method(self):
        return self.request.split()[0]

    @property
    def url(self):
        return self.request.split(maxsplit=1)[1]

    @property
    def path(self):
        return urlsplit(self.url).path

    @property
    def route(self):
        return resolve(self.path).route

    @property
    def tool(self):
        return self.body["params"].get("name", "") if self.path == "/mcp" else ""

    @property
    def takes_token(self):
        return self.path.startswith(("/api/", "/mcp", "/metrics")) or "/orchestrator_/" in self.path

    @property
    def writes(self):
        return self.method != "GET" if self.changes is None else self.changes

    def about(self, world):
        filled = {name: _filled(getattr(self, name), world.names) for name in ("request", "body", "headers")}
        return replace(self, **filled)


def reading(allowed, *urls, **options):
    return [Rule(f"GET {url}", allowed, **options) for url in urls]


def form(url, allowed, body=None, *, shown_to=None, **options):
    """A page or dialog, and what it posts to itself."""
    shown = Rule(f"GET {url}", shown_to or allowed, or_refused=options.get("or_refused", ()))
    return [shown, Rule(f"POST {url}", allowed, body, **options)]


def _filled(value, names):
    match value:
        case str() if isinstance(names.get(value.removeprefix("$")), int) and value.startswith("$"):
            return names[value[1:]]
        case str():
            return Template(value).safe_substitute(names)
        case File():
            return File(value.name, _filled(value.text, names))
        case list():
            return [_filled(member, names) for member in value]
        case dict():
            return {name: _filled(member, names) for name, member in value.items()}
    return value
