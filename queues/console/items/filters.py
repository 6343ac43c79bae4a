"""The Items page's query string, as a filter and as the controls that show it."""

from datetime import date
from typing import Any

from django import forms
from django.http import QueryDict

from queues.console.cards import CARDS
from queues.console.choices import queue_choices
from queues.console.days import end_of, start_of
from queues.errors import Invalid
from queues.inputs.base import parse
from queues.inputs.item_filter import ItemFilter
from queues.inputs.items import PRIORITIES
from queues.models import FailureKind, FailureTally, ItemGroup, ReviewStatus, Role, User
from queues.reports.item_matches import Matches

RECENT_BATCHES = 30
SEVERAL = ("state", "failureKind", "reviewStatus")
SINGLE = (
    *("search", "queue", "folder", "batch", "priority", "from", "to"),
    *("overdue", "reviewer", "cause", "reference"),
)
STATES = [*((card.listed_as, card.label) for card in CARDS.values()), ("canceled", "Canceled")]


def given(query: QueryDict) -> dict[str, str]:
    """The filters that are set. Several values of one are joined with commas."""
    values = {name: str(query.get(name, "")) for name in SINGLE}
    values |= {name: ",".join(filter(None, query.getlist(name))) for name in SEVERAL}
    return {name: value for name, value in values.items() if value.strip()}


def read_filter(query: QueryDict) -> ItemFilter:
    values: dict[str, Any] = given(query)
    values["batchId"] = values.pop("batch", None)
    values["createdFrom"] = start_of(_date(values.pop("from", None)))
    values["createdBefore"] = end_of(_date(values.pop("to", None)))
    return parse(ItemFilter, values)


def _date(text: str | None) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise Invalid("A date is written as 2030-12-31.") from None


def _select(label: str, anything: str, choices: Any = ()) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=[("", anything), *choices])


def _day(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


def filter_controls(matches: Matches, values: dict[str, str]) -> forms.Form:
    queue_ids = [queue.pk for queue in matches.queues]
    groups = ItemGroup.objects.filter(queue_id__among=queue_ids).order_by("-pk")[:RECENT_BATCHES]
    reviewing = FailureTally.objects.filter(queue_id__among=queue_ids).values("reviewer")
    reviewers = User.objects.filter(pk__in=reviewing).order_by("username")
    batches = {str(group.uuid): group.label for group in [*groups, *filter(None, [matches.group])]}
    people = [("me", "Me"), ("none", "Nobody"), *reviewers.values_list("username", "username")]
    form = forms.Form(initial=values | ({"queue": matches.queue.code} if matches.queue else {}))
    form.fields = {
        "queue": _select("Queue", "All queues", queue_choices(matches.actor, Role.VIEWER)),
        "state": _select("State", "Any state", STATES),
        "batch": _select("Batch", "Any batch", batches.items()),
        "priority": _select("Priority", "Any", [(name, name) for name in PRIORITIES]),
        "failureKind": _select("Failure kind", "Any", FailureKind.choices),
        "reviewer": _select("Reviewer", "Any", people),
        "reviewStatus": _select("Review status", "Any", ReviewStatus.choices),
        "from": _day("Added from"),
        "to": _day("Added to"),
    }
    for name, value in form.initial.items():
        field: Any = form.fields.get(name)
        # A link may carry a value that the list doesn't offer, and the next change must not drop it.
        if isinstance(field, forms.ChoiceField) and not field.valid_value(value):
            field.choices = [*field.choices, (value, value.replace(",", ", "))]  # type: ignore[misc]
    return form
