from django.core.management import call_command
from django_typer.management import TyperCommand

from batches.operations.demo import FOLDER, add_demo
from queues.reports.health import engine_health


class Command(TyperCommand):
    help = "Add sample queues, batches, flows and failures, for workers to run."

    def handle(self) -> None:
        call_command("setup", stdout=self.stdout)
        if added := add_demo():
            self.stdout.write(f"Added to the folder {FOLDER}: {', '.join(added)}.")
        else:
            self.stdout.write(f"The folder {FOLDER} has the sample queues already.")
        if not engine_health().workers:
            self.stdout.write("No worker is alive. Their items run once you start `queue-control serve`.")
