from typing import Annotated

from django_typer.management import command
from typer import Argument

from queues import limits
from queues.access import scope
from queues.inputs.people import NewFolder
from queues.management.actor import command_line_actor
from queues.management.options import Limit, Offset, Output, Yes, confirm, given
from queues.management.output import AnsweringCommand, Format, cut
from queues.management.rows import folder_row
from queues.models import Role
from queues.operations.folders import create_folder, delete_folder

PathOrKey = Annotated[str, Argument(help="The folder's path or key.")]


class Command(AnsweringCommand):
    help = "Create, list and delete folders."

    @command()
    def create(self, path: str, output: Output = Format.TABLE) -> None:
        """Create a folder such as Finance/Payables, and any missing above it."""
        folder = create_folder(command_line_actor(), given(NewFolder, path=path))
        self.show(output, "FolderCreated", folder_row(folder))

    @command(name="list")
    def list_folders(
        self, limit: Limit = limits.PAGE_ROWS, offset: Offset = 0, output: Output = Format.TABLE
    ) -> None:
        """List the folders by path."""
        folders, window = cut(scope.folders(command_line_actor()), limit, offset)
        self.show_list(output, "FolderList", [folder_row(one) for one in folders], window, ("Key", "Path"))

    @command()
    def get(self, folder: PathOrKey, output: Output = Format.TABLE) -> None:
        """Show one folder."""
        self.show(output, "Folder", folder_row(scope.find_folder(command_line_actor(), folder, Role.VIEWER)))

    @command()
    def delete(self, folder: PathOrKey, yes: Yes = False, output: Output = Format.TABLE) -> None:
        """Delete an empty folder and the roles on it."""
        actor = command_line_actor()
        found = scope.find_folder(actor, folder, Role.VIEWER)
        confirm(f"Delete the folder {found}?", yes)
        delete_folder(actor, found.path)
        self.show(output, "FolderDeleted", folder_row(found))
