from typing import Annotated

from typer import Option

from config.processes.consumers import consume_runs
from config.processes.startup import DEFAULT_PROCESSES, DEFAULT_SLOTS, ProcessCommand, prepare


class Command(ProcessCommand):
    help = "Run only a worker, which executes triggers."

    def handle(
        self,
        processes: Annotated[int, Option(min=1, max=256, help="Worker processes.")] = DEFAULT_PROCESSES,
        slots: Annotated[int, Option(min=1, max=10_000, help="Runs in flight per process.")] = DEFAULT_SLOTS,
    ) -> None:
        prepare()
        print(f"The worker is starting (processes: {processes}, slots in each: {slots}).", flush=True)
        consume_runs(processes, slots)
