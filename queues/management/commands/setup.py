from django.core.management import call_command
from django_typer.management import TyperCommand

from queues.operations import install


class Command(TyperCommand):
    help = "Create or upgrade the database. The first time, also create the admin and the default queue."

    def handle(self) -> None:
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        if password := install.prepare():
            self.stdout.write(f"Sign in as admin with the password: {password}")
            self.stdout.write("It is not shown again. Change it under Settings.")
            self.stdout.flush()
