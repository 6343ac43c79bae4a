from django_typer.management import TyperCommand, command

from queues.access import scope
from queues.inputs.base import parse
from queues.inputs.people import NewFolder
from queues.management.actor import command_line_actor
from queues.operations.folders import create_folder


class Command(TyperCommand):
    help = "Create and list folders."

    @command()
    def create(self, path: str) -> None:
        """Create a folder such as Finance/Payables, and any missing above it."""
        folder = create_folder(command_line_actor(), parse(NewFolder, {"path": path}))
        self.stdout.write(f"Created the folder {folder}.")

    @command(name="list")
    def list_folders(self) -> None:
        """Print each folder's key and path."""
        for folder in scope.folders(command_line_actor()):
            self.stdout.write(f"{folder.pk}\t{folder.path}")
