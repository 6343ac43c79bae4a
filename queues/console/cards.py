"""The eight count cards."""

from typing import NamedTuple

from pydantic.alias_generators import to_camel

from queues.reports.counts import CardCounts


class Card(NamedTuple):
    listed_as: str
    label: str
    state: str


CARDS = {
    name: Card(to_camel(name), name.replace("_", "-").capitalize(), name.replace("_", "-"))
    for name in CardCounts.model_fields
}


def cards_of(counts: CardCounts) -> list[tuple[str, str, str, int]]:
    """Each card's `state` in a list's URL, its label, its colour and its count."""
    return [(*CARDS[name], count) for name, count in counts]
