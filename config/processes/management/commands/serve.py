from functools import partial

from django.core.management import call_command

from config.processes import web
from config.processes.consumers import consume_runs
from config.processes.management.commands.upkeep import UPKEEP_PARTS
from config.processes.startup import DEFAULT_PROCESSES, DEFAULT_SLOTS, ProcessCommand, prepare
from config.processes.supervisor import Part, Supervisor


class Command(ProcessCommand):
    help = "Set up, then run the web server, workers and upkeep until stopped."

    def handle(self, host: web.Host = web.DEFAULT_HOST, port: web.Port = web.DEFAULT_PORT) -> None:
        listener = web.Listener(host, port)
        call_command("setup")
        prepare()

        def without_listener(part: Part) -> None:
            listener.socket.close()
            part()

        def announce() -> bool:
            if answers := listener.answers():
                listener.announce()
            return answers

        background = UPKEEP_PARTS | {"worker": lambda: consume_runs(DEFAULT_PROCESSES, DEFAULT_SLOTS)}
        parts: dict[str, Part] = {"web": lambda: web.WebServer(listener).run()}
        parts |= {name: partial(without_listener, part) for name, part in background.items()}
        Supervisor(parts).run(announce)
