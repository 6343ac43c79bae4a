import math
from pathlib import Path
from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument, Option

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import Invalid
from queues.operations.indexing import add_changes
from queues.watching.watcher import watch


class Command(TyperCommand):
    help = "Turn changes to a folder's files into index, move and delete items, until stopped."

    def handle(
        self,
        folder: Annotated[Path, Argument(metavar="DIR", help="The folder to watch, with its subfolders.")],
        queue: Annotated[
            str | None, Option(help="A queue's code or id. Without it, the default queue.")
        ] = None,
        cooldown: Annotated[
            float | None,
            Option(help="Seconds that a file must be left alone. Without it, the queue's cooldown, or 60."),
        ] = None,
        existing: Annotated[bool, Option("--existing", help="First index the files that are there.")] = False,
    ) -> None:
        if not folder.is_dir():
            raise Invalid(f"{folder} is not a folder.")
        if cooldown is not None and not 0 < cooldown <= 1e12:
            raise Invalid("--cooldown must be more than 0 and at most 1e12 seconds.")
        actor, root = Actor.system("watch"), folder.resolve()
        target = scope.find_queue(actor, queue) if queue else scope.find_default_queue(actor)
        cooldown_ms = math.ceil(cooldown * 1000) if cooldown else None

        def announce() -> None:
            self.stdout.write(f"Watching {root} for the queue {target.code}.")
            self.stdout.flush()

        watch(
            root,
            lambda changes: add_changes(actor, target, changes, cooldown_ms),
            existing=existing,
            ready=announce,
        )
