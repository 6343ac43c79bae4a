"""The real product, run as subprocesses."""

import os
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from tests.harness.process import Process
from tests.harness.rest import RestClient
from tests.harness.servers import free_port

CHECKOUT = Path(__file__).resolve().parents[2]
TRIGGERS = Path(__file__).resolve().parent / "triggers"
# Without bytecode, each of the many processes would compile the source again.
NOT_INHERITED = ("QC_", "CELERY_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "PYTHONDONTWRITEBYTECODE")


class Stack:
    """One installation. It is embedded unless it is given `postgres` and `redis` servers.

    `like` is a stack that has been set up and is not running. Copying it spares the migrations.
    """

    admin_password = "a-password-for-tests"

    def __init__(self, folder, *, postgres=None, redis=None, env=None, like=None):
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self.postgres = postgres
        self.redis = redis
        executable = os.environ.get("TEST_EXECUTABLE")
        self.executable = [executable] if executable else [sys.executable, CHECKOUT / "manage.py"]
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.processes = []
        self.workers = []
        self.is_set_up = like is not None
        if like:
            shutil.copytree(like.data_dir, self.data_dir)
            self.token = like.token
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)},
            "QC_DATA_DIR": str(self.data_dir),
            "QC_ADMIN_PASSWORD": self.admin_password,
            "QC_ALLOWED_NETWORKS": "127.0.0.0/8",
            "QC_TRIGGER_PATH": str(TRIGGERS),
            "QC_TRIGGER_MODULES": ",".join(sorted(module.stem for module in TRIGGERS.glob("*.py"))),
            "DATABASE_URL": postgres.create_database(like and like.env["DATABASE_URL"]) if postgres else "",
            "REDIS_URL": redis.url() if redis else "",
            **(env or {}),
        }

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if "api" in vars(self):
            self.api.http.close()
        for process in self.processes:
            process.kill()

    def run(self, *arguments, check=True, **options):
        """Run a command to its end."""
        done = subprocess.run(
            [*self.executable, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def start(self, command, *arguments):
        """Start a command and leave it running."""
        process = Process(
            [*self.executable, command, *map(str, arguments)],
            log_file=self.folder / f"{len(self.processes)}-{command}.log",
            env=self.env,
            cwd=self.folder,
        )
        self.processes.append(process)
        return process

    def serve(self):
        return self._start_listening("serve")

    def start_web(self):
        return self._start_listening("web")

    def start_upkeep(self):
        return self.start("upkeep")

    def start_worker(self, *, processes=1, slots=100):
        self.workers.append(self.start("worker", "--processes", processes, "--slots", slots))
        return self.workers[-1]

    def start_parts(self, *, workers=1, **worker_options):
        """What `serve` runs, as separate commands: `web`, `upkeep` and `workers`."""
        if not self.is_set_up:
            self.run("setup")
        self.upkeep = self.start_upkeep()
        for _ in range(workers):
            self.start_worker(**worker_options)
        self.web = self.start_web()

    def _start_listening(self, command):
        process = self.start(command, "--port", self.port)
        process.wait_for_log(self.url)
        return process

    @cached_property
    def token(self):
        return self.run("token", "create", "admin").stdout.splitlines()[-1]

    @cached_property
    def api(self):
        return RestClient(self.url, self.token)
