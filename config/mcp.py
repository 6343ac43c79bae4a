"""Both apps' MCP tools. The library is slow to import, so it loads with the first call."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse

from queues.access.actor import Actor
from queues.access.requests import ApiRequest
from queues.api.token_views import token_view


def server_for(caller: Callable[[], Actor]) -> Any:
    from batches import mcp as batch_tools
    from queues.mcp import queue_tools, report_tools
    from queues.mcp.server import create_server

    return create_server([*queue_tools.TOOLS, *report_tools.TOOLS, *batch_tools.TOOLS], caller)


@token_view("POST")
def endpoint(request: ApiRequest) -> HttpResponse:
    from queues.mcp.server import answer_http

    return answer_http(server_for(lambda: request.actor), request)
