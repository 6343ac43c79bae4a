from config.processes.beat import send_ticks
from config.processes.consumers import consume_chores, consume_ticks
from config.processes.startup import ProcessCommand, prepare
from config.processes.supervisor import Part, Supervisor

UPKEEP_PARTS: dict[str, Part] = {"beat": send_ticks, "upkeep": consume_ticks, "chores": consume_chores}


class Command(ProcessCommand):
    help = "Run only upkeep: stall recovery, schedules, imports, webhooks and retention."

    def handle(self) -> None:
        prepare()
        print("Upkeep is starting.", flush=True)
        Supervisor(UPKEEP_PARTS).run()
