from pathlib import Path
from typing import Annotated

from django.conf import settings
from django_typer.management import TyperCommand
from typer import Argument

from queues.operations.backup import restore


class Command(TyperCommand):
    help = "Unpack a backup into an empty data folder, and into PostgreSQL if DATABASE_URL is set."

    def handle(self, file: Annotated[Path, Argument(help="A file that `backup` wrote.")]) -> None:
        if rows := restore(file):
            self.stdout.write(f"Copied {rows:,} rows to PostgreSQL. Every value equals the backup's.")
        self.stdout.write(f"Restored into {settings.QC_DATA_DIR}. Start it with `queue-control serve`.")
