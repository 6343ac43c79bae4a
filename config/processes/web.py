import socket
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException
from typing import Annotated, Any

from django.conf import settings
from django.core.management import CommandError
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from typer import Option

from config.processes.startup import DEFAULT_PROCESSES, share_memory

Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")]
DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
# Each thread keeps one database connection.
THREADS = 8


class Listener:
    """The web server's socket. It is bound first of all, and outlives a restart of the server."""

    def __init__(self, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self.socket = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise CommandError(f"Can't listen on {host}:{port}: {cause}. See --host and --port.") from error
        self.host, self.port = self.socket.getsockname()[:2]
        self.url = f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def answers(self) -> bool:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        allowed_name = settings.ALLOWED_HOSTS[0].strip("*.") or "localhost"
        connection = HTTPConnection(host, self.port, timeout=2)
        try:
            connection.request("GET", "/healthz", headers={"Host": allowed_name})
            connection.getresponse().read()
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()
        return True

    def announce(self) -> None:
        print(f"Queue Control is at {self.url}", flush=True)


class WebServer(BaseApplication):
    def __init__(self, listener: Listener, when_ready: Callable[[], None] = lambda: None) -> None:
        self.options = {
            "bind": f"fd://{listener.socket.detach()}",
            "worker_class": "gthread",
            "workers": DEFAULT_PROCESSES,
            "threads": THREADS,
            "preload_app": True,
            "keepalive": 75,
            "graceful_timeout": int(settings.QC_SHUTDOWN_GRACE),
            "limit_request_line": 8190,
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": lambda arbiter: when_ready(),
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from config.wsgi import application

        # Before the fork, so that the processes share it and no request waits for it.
        get_resolver().reverse_dict  # noqa: B018
        share_memory()
        return application
