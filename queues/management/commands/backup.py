from pathlib import Path
from typing import Annotated

from django_typer.management import TyperCommand
from typer import Argument

from queues.operations.backup import back_up


class Command(TyperCommand):
    help = "Write an embedded install's database, keys and stored files to one file. Safe while it runs."

    def handle(self, file: Annotated[Path, Argument(help="A new file, such as backup.tar.gz.")]) -> None:
        back_up(file)
        self.stdout.write(
            f"Wrote {file} ({file.stat().st_size:,} bytes). It holds the keys, so keep it secret."
        )
