from typing import Annotated

from django_typer.management import TyperCommand, command
from typer import Option

from queues.inputs.base import parse
from queues.inputs.people import NewUser
from queues.management.actor import command_line_actor
from queues.operations import users


class Command(TyperCommand):
    help = "Create and deactivate users."

    @command()
    def create(
        self,
        name: str,
        password: Annotated[str | None, Option(help="Without it, use `users link` next.")] = None,
        email: Annotated[str, Option(help="Matches the user when they sign in through OIDC.")] = "",
        admin: Annotated[bool, Option("--admin", help="May do anything, in every folder.")] = False,
        program: Annotated[bool, Option("--program", help="Works with tokens and never signs in.")] = False,
    ) -> None:
        """Create a user. Give them a role with `roles grant`."""
        values = {"password": password, "email": email, "is_superuser": admin, "is_program": program}
        user = users.create_user(command_line_actor(), parse(NewUser, {"username": name, **values}))
        self.stdout.write(f"Created the user {user}.")

    @command()
    def show(self, name: str) -> None:
        """Print a user's roles."""
        from queues.access import accounts

        for membership in accounts.find_user(command_line_actor(), name).memberships.all():
            self.stdout.write(str(membership))
