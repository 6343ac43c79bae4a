"""A select's options. Django renders two templates for each, which takes 0.1 s over a thousand queues."""

from collections.abc import Iterable
from html import escape
from itertools import groupby
from operator import itemgetter
from typing import Any

from django import template
from django.forms.utils import flatatt
from django.utils.safestring import mark_safe

register = template.Library()

Option = dict[str, Any]


@register.filter
def joined_groups(
    optgroups: Iterable[tuple[str | None, list[Option], int]],
) -> list[tuple[Any, list[Option]]]:
    """A widget gives each ungrouped option a nameless group of its own."""
    return [
        (name, [option for _, members, _ in groups for option in members])
        for name, groups in groupby(optgroups, itemgetter(0))
    ]


@register.filter
def options(choices: Iterable[Option]) -> str:
    return mark_safe("".join(map(_option, choices)))


def _option(option: Option) -> str:
    attrs = flatatt(option["attrs"]) if option["attrs"] else ""
    return f'<option value="{escape(str(option["value"]))}"{attrs}>{escape(str(option["label"]))}</option>'
