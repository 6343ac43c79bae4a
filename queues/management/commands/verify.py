from django.core.management import CommandError
from django_typer.management import TyperCommand

from queues.engine import verify


class Command(TyperCommand):
    help = "Recount everything and check the promises against the data."

    def handle(self) -> None:
        if problems := verify.problems():
            raise CommandError("\n".join([f"{len(problems)} problems:", *problems]))
        self.stdout.write("Every count is exact and no flow is stranded.")
