"""The MCP server over a set of tools, and its two transports."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any

import mcp_types as types
from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from pydantic_core import to_json

from queues.access.actor import Actor
from queues.console.failures import explain
from queues.errors import Forbidden, QueueControlError
from queues.mcp.tool import Effect, Tool

logger = logging.getLogger(__name__)
# The library announces the start and the end of every request.
logging.getLogger("mcp").setLevel(logging.WARNING)

INSTRUCTIONS = (
    "Queue Control runs work in queues. A batch turns the rows of a CSV into runs, and a trigger executes "
    "each run. Before you start a batch, ask the user which existing queue and trigger to use. You act with "
    "the user's roles, and the journal records your changes under their name."
)
NEXT_STEPS = {
    "invalid": "Correct the arguments and call again. list_triggers gives the valid trigger ids.",
    "too_large": "Send less. Give a large CSV as csvUrl, or split it.",
    "not_found": "list_queues and list_batches give the ids that this user may see.",
    "forbidden": "Don't repeat the call. Tell the user, who can ask a manager of the folder for the role.",
    "stale_version": "Call get_queue, check that your change still makes sense, and send the new version.",
    "duplicate": "Ask the user whether to use what exists, or to choose another name or reference.",
    "wrong_state": "Read the present state with get_queue or get_batch_status, and tell the user.",
    "flow_unsafe": "Other work depends on this. Wait for it, or ask the user to cancel it in the console.",
}
LAST_RESORT = "Tell the user. Check whether the call took effect before you repeat it."


def create_server(tools: Sequence[Tool], caller: Callable[[], Actor]) -> Server[Any]:
    by_name = {tool.name: tool for tool in tools}

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in tools])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in by_name:
            raise MCPError(types.INVALID_PARAMS, "There is no such tool. tools/list names them.")
        return await sync_to_async(_call)(by_name[params.name], caller, params.arguments or {})

    return Server(
        "queue-management",
        title="Queue Control",
        version="1",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(server: Server[Any]) -> None:
    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())


def answer_http(server: Server[Any], request: HttpRequest) -> HttpResponse:
    """No session outlives its request, so any web process can answer the next one."""
    own = [f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS]
    if request.headers.get("Origin", own[0]) not in own:
        raise Forbidden("Pages of another site may not call this server.")
    headers = [(name.lower().encode(), value.encode("latin-1")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b"", "headers": headers}
    unread = [{"type": "http.request", "body": request.body}]
    response = HttpResponse(content_type="application/json")

    async def receive() -> dict[str, Any]:
        # Reporting a disconnection ends any stream, which would otherwise keep a web thread.
        return unread.pop() if unread else {"type": "http.disconnect"}

    async def send(message: Any) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value.decode()
        response.write(message.get("body", b""))

    async def exchange() -> None:
        sessions = StreamableHTTPSessionManager(
            server,
            json_response=True,
            stateless=True,
            max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        )
        async with sessions.run():
            await sessions.handle_request(scope, receive, send)

    async_to_sync(exchange)()
    return response


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=tool.output_schema,
        annotations=types.ToolAnnotations(
            read_only_hint=tool.effect is Effect.READS,
            destructive_hint=tool.effect is Effect.DESTROYS,
            idempotent_hint=tool.idempotent,
            open_world_hint=tool.calls_out,
        ),
    )


def _call(tool: Tool, caller: Callable[[], Actor], arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        reply = tool.run(caller(), arguments).model_dump(mode="json")
    except QueueControlError as error:
        return _refusal(error)
    except Exception as error:
        logger.exception("The tool %s failed.", tool.name)
        return _refusal(explain(error))
    return types.CallToolResult(
        content=[types.TextContent(text=to_json(reply).decode())], structured_content=reply
    )


def _refusal(error: QueueControlError) -> types.CallToolResult:
    text = f"{error.code}: {error.message}\nNext: {NEXT_STEPS.get(error.code, LAST_RESORT)}"
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
