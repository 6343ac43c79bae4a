from typing import Annotated

from django.db import close_old_connections
from django_typer.management import TyperCommand
from typer import Option

from queues.access import accounts
from queues.access.actor import Actor
from queues.errors import Unauthorized
from queues.management.actor import command_line_actor


class Command(TyperCommand):
    help = "Serve the MCP tools to an agent on standard input and output."

    def handle(self, user: Annotated[str, Option(help="The account whose roles the agent gets.")]) -> None:
        from config.mcp import server_for
        from queues.mcp.server import serve_stdio

        def caller() -> Actor:
            """Read for every call: a session can outlast a connection, a role or the account."""
            close_old_connections()
            account = accounts.find_user(command_line_actor(), user)
            if not account.is_active:
                raise Unauthorized(f"The account “{user}” is deactivated.")
            return Actor.of(account)

        caller()
        serve_stdio(server_for(caller))
