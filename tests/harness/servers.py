"""Throwaway PostgreSQL and Redis servers on free loopback ports. Each is a context manager."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import redis

from tests.harness.programs import find_program
from tests.harness.waiting import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="queue-control-server-"))
        self.account = {}
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "server.log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.arguments, stdout=output, stderr=output, cwd=self.folder, **self.account
            )
        wait_until(lambda: self.process.poll() is not None or self.answers(), self.arguments[0])
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def ensure_running(self):
        if self.process.poll() is not None:
            self.start()

    def restart(self):
        self.stop()
        self.start()


class Postgres(Server):
    stop_signal = signal.SIGINT  # The shutdown that doesn't wait for clients.

    def __init__(self, *, durable=False):
        programs = Path(find_program("initdb", package="postgresql")).resolve().parent
        super().__init__()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        cluster = "--pgdata=data --username=postgres --auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync"
        subprocess.run(
            [programs / "initdb", *cluster.split()],
            check=True,
            stdout=subprocess.DEVNULL,
            cwd=self.folder,
            **self.account,
        )
        self.arguments = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port)]
        self.arguments += ["--unix_socket_directories="]
        if not durable:
            # An analysis can't see a test's open transaction, and would report its tables as empty.
            self.arguments += ["--fsync=off", "--autovacuum=off"]

    def url(self, database="postgres"):
        return f"postgres://postgres@127.0.0.1:{self.port}/{database}"

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def create_database(self, like=None):
        """The URL of a new database: empty, or a copy of the one at the URL `like`."""
        name, template = f"db_{uuid.uuid4().hex}", (like or "template1").rpartition("/")[2]
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)


class Redis(Server):
    """Keeps nothing on disk, so a restart empties it."""

    def __init__(self):
        program = find_program("redis-server", package="redis-server")
        super().__init__()
        self.arguments = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def client(self):
        return redis.Redis.from_url(self.url())

    def answers(self):
        try:
            with self.client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False
