from config.processes import web
from config.processes.startup import ProcessCommand, prepare


class Command(ProcessCommand):
    help = "Run only the web server."

    def handle(self, host: web.Host = web.DEFAULT_HOST, port: web.Port = web.DEFAULT_PORT) -> None:
        listener = web.Listener(host, port)
        prepare()
        web.WebServer(listener, when_ready=listener.announce).run()
