import json
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.dateparse import parse_datetime
from pydantic.alias_generators import to_snake

from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.choices import queue_choices
from queues.console.days import end_of, start_of
from queues.console.forms import OperationForm, filled
from queues.inputs.journal import JournalQuery
from queues.models import Role
from queues.reports.journal import EntryShape, list_entries
from queues.templatetags.formats import exact

KINDS = ("queue", "item", "batch", "trigger", "folder", "role", "user", "token", "password")
SHOWN_CHARACTERS = 1000
SHOWN_ROWS = 50


class Filters(OperationForm):
    search = forms.CharField(label="Subject", required=False, widget=forms.SearchInput)
    actor = forms.CharField(label="Who", required=False, widget=forms.TextInput({"class": "short"}))
    action = forms.CharField(required=False, widget=forms.Select)
    queue = forms.CharField(required=False, widget=forms.Select)
    folder = forms.CharField(required=False, widget=forms.Select)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    cursor = forms.CharField(required=False, widget=forms.HiddenInput)

    def offer(self, actor: Actor) -> None:
        chosen = [self.data["action"]] if self.data.get("action") else []
        choices = {
            "action": [(kind, _in_words(kind)) for kind in dict.fromkeys([*KINDS, *chosen])],
            "queue": queue_choices(actor, Role.VIEWER),
            "folder": scope.folders(actor, Role.VIEWER).values_list("path", "path"),
        }
        for name, options in choices.items():
            self.fields[name].widget.choices = [("", "Any"), *options]
            self.fields[name].widget.attrs["data-autosubmit"] = True


def journal(request: ConsoleRequest) -> HttpResponse:
    filters = Filters(request.GET)
    filters.offer(request.actor)
    filters.submit(lambda values: list_entries(request.actor, _query(filled(values))))
    context = {
        "filters": filters,
        "rows": [_row(entry) for entry in filters.result.items] if filters.result else [],
        "next": filters.result and filters.result.next,
    }
    return render(request, "account/journal.html", context, status=filters.status)


def _query(values: dict[str, Any]) -> JournalQuery:
    """Both days are included, in the user's zone."""
    days = {"since": start_of(values.get("since")), "until": end_of(values.get("until"))}
    return JournalQuery.model_validate(values | days)


def _row(entry: EntryShape) -> dict[str, Any]:
    facts = {name: _local(name, value) for name, value in entry.details.items()}
    before, after = (_flat(facts.pop(side, None)) for side in ("before", "after"))
    changes = [
        (name, _shown(before.get(name)), _shown(after.get(name)))
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
    return {
        "entry": entry,
        "action": _in_words(entry.action),
        "changes": changes[:SHOWN_ROWS],
        "more": max(len(changes) - SHOWN_ROWS, 0),
        "facts": [(_in_words(name), _shown(value)) for name, value in filled(facts).items()],
    }


def _flat(side: Any) -> dict[str, Any]:
    """One level deep, so that a corrected content shows only the fields that changed."""
    flat: dict[str, Any] = {}
    for name, value in (side if isinstance(side, dict) else {"value": side}).items():
        if isinstance(value, dict):
            flat |= {f"{_in_words(name)}: {key}": member for key, member in value.items()}
        else:
            flat[_in_words(name)] = value
    return flat


def _local(name: str, value: Any) -> Any:
    moment = parse_datetime(value) if name.endswith("_at") and isinstance(value, str) else None
    return exact(moment) if moment else value


def _in_words(name: str) -> str:
    return to_snake(name).replace(".", " ").replace("_", " ").capitalize()


def _shown(value: object) -> str:
    if value in (None, ""):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
