"""The console's components. Each renders the template of its name in `templates/components`."""

from functools import lru_cache
from typing import Any

from django import template
from django.conf import settings
from django.forms.utils import flatatt
from django.template import Context
from django.template.loader import render_to_string
from django.utils.text import slugify

from queues.console.navigation import SECTIONS, current_link
from queues.templatetags.formats import pretty_json, shortened

register = template.Library()

TONE_ICONS = {"success": "circle-check", "warning": "triangle-alert", "error": "circle-alert"}


def _render(name: str, attributes: dict[str, Any] | None = None, /, **values: Any) -> str:
    """`attributes` go on the outer element: `data_poll="/x"` becomes `data-poll="/x"`."""
    attrs = flatatt({key.replace("_", "-"): value for key, value in attributes.items()}) if attributes else ""
    return render_to_string(f"components/{name}.html", {"attrs": attrs, **values})


# For components that pages repeat with the same plain values. Typed, since safe text equals unsafe text.
_render_once = lru_cache(maxsize=2048, typed=True)(_render)


@register.simple_tag
def workspace_name() -> str:
    return settings.QC_WORKSPACE_NAME


@register.inclusion_tag("components/sidebar.html", takes_context=True)
def sidebar(context: Context, under: str = "") -> dict[str, Any]:
    """`under` is the path of the link to mark, for a page that belongs to more than one."""
    path = under or getattr(context.get("request"), "path", "")
    return {"sections": SECTIONS, "current": current_link(path), "user": context.get("user")}


@register.simple_tag
def icon(name: str, size: int = 16) -> str:
    return _render_once("icon", name=name, size=size)


@register.simple_block_tag
def page_header(content: str, title: str, lead: str = "", parent: str = "", parent_href: str = "") -> str:
    return _render("page_header", actions=content, title=title, lead=lead, parent=parent, href=parent_href)


@register.simple_block_tag
def card(content: str, title: str = "", lead: str = "", **attrs: Any) -> str:
    return _render("card", attrs, content=content, title=title, lead=lead)


@register.simple_block_tag
def table(content: str, label: str, **attrs: Any) -> str:
    return _render("table", attrs, content=content, label=label)


@register.simple_block_tag
def callout(content: str, tone: str = "info", title: str = "", **attrs: Any) -> str:
    symbol = TONE_ICONS.get(tone, "info")
    return _render("callout", attrs, content=content, tone=tone, title=title, symbol=symbol)


@register.simple_block_tag
def empty(content: str, title: str, lead: str = "", icon: str = "inbox") -> str:
    return _render("empty", actions=content, title=title, lead=lead, symbol=icon)


@register.simple_block_tag
def dialog(content: str, title: str) -> str:
    return _render("dialog", content=content, title=title)


@register.simple_block_tag
def selection_bar(content: str) -> str:
    return _render("selection_bar", actions=content)


@register.simple_tag
def count_card(label: str, count: int, state: str, href: str, note: str = "") -> str:
    return _render_once("count_card", label=label, count=count, state=state, href=href, note=note)


@register.simple_tag
def stat(label: str, value: object, note: str = "") -> str:
    return _render("stat", label=label, value=value, note=note)


@register.simple_tag
def badge(state: str, label: str = "") -> str:
    return _render_once("badge", state=state, label=label or state.replace("_", "-").capitalize())


@register.simple_tag
def status_dot(state: str, label: str) -> str:
    return _render_once("status_dot", state=state, label=label)


@register.simple_tag
def tab(label: str, href: str, current: object, value: object, count: int | None = None) -> str:
    return _render("tab", label=label, href=href, is_current=current == value, count=count)


@register.simple_tag
def tick(name: str = "", value: object = "", label: str = "all rows") -> str:
    return _render("tick", name=name, value=value, label=label)


@register.simple_tag
def unavailable(label: str, reason: str, href: str = "", link: str = "", offered: bool = True) -> str:
    href = href if offered else ""
    return _render("unavailable", label=label, reason=reason, href=href, link=link, slug=slugify(label))


@register.simple_tag
def copy_button(text: object, label: str = "Copy") -> str:
    return _render("copy_button", text=text, label=label)


@register.simple_tag
def code_block(text: str, label: str) -> str:
    return _render("code_block", text=shortened(text), label=label)


@register.simple_tag
def json_block(value: object, label: str) -> str:
    return _render("code_block", text=pretty_json(value), label=label)


@register.simple_tag(takes_context=True)
def pager(context: Context, next_cursor: object, parameter: str = "cursor", path: str = "") -> str:
    request = context["request"]
    query = request.GET.copy()
    is_past_first = query.pop(parameter, None)
    first = f"{path}?{query.urlencode()}" if is_past_first else ""
    query[parameter] = str(next_cursor)
    return _render("pager", first=first, next=f"{path}?{query.urlencode()}" if next_cursor else "")
