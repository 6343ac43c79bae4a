from typing import Annotated

from django_typer.management import TyperCommand, command
from typer import Option

from queues.inputs.base import parse
from queues.inputs.people import NewUser, UserChanges
from queues.management.actor import command_line_actor
from queues.operations import passwords, users


class Command(TyperCommand):
    help = "Create users, reset their passwords and deactivate them."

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
    def link(self, name: str) -> None:
        """Print a link that sets the user's password once, within three days."""
        self.stdout.write(passwords.issue_link(command_line_actor(), name))

    @command()
    def deactivate(self, name: str) -> None:
        """End a user's sessions and tokens, and free their reviews."""
        user = users.update_user(command_line_actor(), name, UserChanges(is_active=False))
        self.stdout.write(f"Deactivated {user}.")

    @command()
    def reactivate(self, name: str) -> None:
        """Let a deactivated user sign in again."""
        user = users.update_user(command_line_actor(), name, UserChanges(is_active=True))
        self.stdout.write(f"Reactivated {user}.")

    @command(name="drop-two-step")
    def drop_two_step(self, name: str) -> None:
        """Turn off two-step sign-in for a user who has lost their authenticator."""
        passwords.drop_second_step(command_line_actor(), name)
        self.stdout.write(f"{name} signs in with the password alone.")
