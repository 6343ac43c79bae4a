from typing import Annotated

from django_typer.management import TyperCommand, command
from typer import Argument, Option

from queues.access import accounts
from queues.inputs.base import parse
from queues.inputs.people import NewToken
from queues.management.actor import command_line_actor
from queues.models.token import ApiToken
from queues.operations.api_tokens import create_token, revoke_token


class Command(TyperCommand):
    help = "Create, list and revoke API tokens."

    @command()
    def create(
        self,
        user: str,
        name: Annotated[str | None, Option(help="What the token is for.")] = None,
        expires: Annotated[str | None, Option(help="When it ends, in ISO 8601. By default, never.")] = None,
    ) -> None:
        """Print a new token for a user. It is not shown again."""
        new = parse(NewToken, {"username": user, "name": name, "expires_at": expires})
        self.stdout.write(create_token(command_line_actor(), new)[1])

    @command(name="list")
    def list_tokens(self, user: Annotated[str | None, Argument()] = None) -> None:
        """List everyone's tokens, or one user's, with tabs between the columns."""
        tokens = accounts.find_user(command_line_actor(), user).tokens if user else ApiToken.objects
        self.stdout.write("ID\tUSER\tNAME\tSTARTS WITH\tEXPIRES\tLAST USED")
        for token in tokens.select_related("user").order_by("created_at"):
            times = [
                f"{at:%Y-%m-%dT%H:%MZ}" if at else "never" for at in (token.expires_at, token.last_used_at)
            ]
            self.stdout.write("\t".join([str(token.pk), str(token.user), token.name, token.prefix, *times]))

    @command()
    def revoke(self, token_id: str) -> None:
        """End a token, given the id that `token list` shows."""
        token = revoke_token(command_line_actor(), token_id)
        self.stdout.write(f"Revoked the token {token} of {token.user}.")
