"""The heading and tabs that all pages of one queue share."""

from typing import Any

from django import template
from django.template import Context

from queues.access import scope
from queues.models import Queue, Role

register = template.Library()


@register.inclusion_tag("queues/_header.html", takes_context=True)
def queue_header(context: Context, queue: Queue, section: str) -> dict[str, Any]:
    may_operate = scope.has_role(context["request"].actor, queue, Role.OPERATOR)
    return {"queue": queue, "section": section, "may_operate": may_operate}
