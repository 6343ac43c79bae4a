from typing import Any

from django import template
from django.template import Context

from queues.console.control import graph
from queues.models import Item
from queues.reports.flows import flow_of

register = template.Library()


@register.inclusion_tag("flows/_graph.html", takes_context=True)
def flow_graph(context: Context, item: Item) -> dict[str, Any]:
    flow = flow_of(context["request"].actor, item)
    return {"graph": graph.draw(flow) if flow.edges else None, "width": graph.WIDTH, "height": graph.HEIGHT}
