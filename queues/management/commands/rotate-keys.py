from typing import Annotated

from django.conf import settings
from django_typer.management import TyperCommand
from typer import Option

from queues.errors import WrongState
from queues.management.actor import command_line_actor
from queues.operations.key_rotation import rotate_keys

ONLY_ONE_KEY = """The key comes from QC_ENCRYPTION_KEYS, which this command can't change. To rotate it:
1. Make a key, such as with `openssl rand -hex 32`.
2. Set QC_ENCRYPTION_KEYS=OLD,NEW on every server and restart them, so that all can read it.
3. Set QC_ENCRYPTION_KEYS=NEW,OLD on every server and restart them, so that all write with it.
4. Run this command again, then remove OLD."""


class Command(TyperCommand):
    help = "Encrypt all secret data with a new key. Safe while the product runs, and to run again."

    def handle(
        self,
        settle: Annotated[
            float,
            Option(min=0, max=3600, help="Seconds that requests under way get to finish, before each pass."),
        ] = 5,
    ) -> None:
        if len(settings.QC_ENCRYPTION_KEYS) == 1:
            raise WrongState(ONLY_ONE_KEY)
        done = rotate_keys(command_line_actor(), settle)
        self.stdout.write(f"Encrypted {done.values:,} values and {done.files:,} files with the new key.")
        if settings.QC_ENCRYPTION_KEYS:
            self.stdout.write("Nothing needs the other keys in QC_ENCRYPTION_KEYS now. Keep only the first.")
        else:
            self.stdout.write("The old keys open none of it now. Make a new backup.")
