from django_typer.management import TyperCommand, command

from queues.access import accounts
from queues.inputs.base import parse
from queues.inputs.people import Grant
from queues.management.actor import command_line_actor
from queues.operations import members


class Command(TyperCommand):
    help = "Grant, list and revoke roles on folders."

    @command()
    def grant(self, user: str, role: str, path: str) -> None:
        """Make a user viewer, reviewer, operator, manager or performer in a folder and its subfolders."""
        grant = parse(Grant, {"username": user, "role": role, "folder": path})
        self.stdout.write(f"{members.grant_role(command_line_actor(), grant)}.")

    @command(name="list")
    def list_roles(self) -> None:
        """Print each user, role and folder."""
        granted = accounts.memberships(command_line_actor()).order_by("folder__path", "user__username")
        for row in granted.values_list("user__username", "role", "folder__path"):
            self.stdout.write("\t".join(row))

    @command()
    def revoke(self, user: str, role: str, path: str) -> None:
        """Take back a role that was granted on this folder."""
        grant = parse(Grant, {"username": user, "role": role, "folder": path})
        members.revoke_role(command_line_actor(), grant)
        self.stdout.write(f"{user} is no longer {grant.role} in {path}.")
