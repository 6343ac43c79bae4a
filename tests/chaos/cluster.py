"""The product under test: two web processes, some workers and two upkeep processes."""

import secrets
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.harness.process import Process
from tests.harness.servers import Postgres, Redis, free_port
from tests.harness.stack import Stack

SETUPS = ("embedded", "services", "machines")
# In seconds, for one process of each kind in the set-up "machines".
WRONG_CLOCKS = {"web-2": -3 * 3600, "worker-2": 3 * 3600, "upkeep-2": 3 * 3600}


class Node:
    """One command, which can be started again after it has ended."""

    def __init__(self, stack, kind, number, env):
        self.stack, self.kind, self.name = stack, kind, f"{kind}-{number}"
        self.env = stack.env | env(self.name)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.options = {"web": ["--port", str(self.port)], "worker": ["--processes", "1"]}.get(kind, [])

    def start(self):
        self.process = Process(
            [*self.stack.executable, self.kind, *self.options],
            log_file=self.stack.folder / f"{len(self.stack.processes):03}-{self.name}.log",
            env=self.env,
            cwd=self.stack.folder,
        )
        self.stack.processes.append(self.process)

    def has_forked(self):
        assert self.process.running, self.process.log
        return len(self.process.family()) > 1


class Cluster(ExitStack):
    def __init__(self, setup, folder, source):
        super().__init__()
        self.setup, self.folder, self.source = setup, folder, source

    def start(self):
        servers = {}
        if self.setup != "embedded":
            servers["postgres"] = self.enter_context(Postgres(durable=True))
            servers["redis"] = self.enter_context(Redis())
        env = {"QC_TRIGGER_MODULES": ""}
        if self.setup == "machines":
            env["QC_STORAGE_DIR"] = str(self.folder / "storage")
            env |= {name: secrets.token_hex(32) for name in ("QC_SECRET_KEY", "QC_ENCRYPTION_KEYS")}
        self.stack = self.enter_context(Stack(self.folder, env=env, **servers))
        if self.source:
            self.stack.executable = [sys.executable, self.source / "manage.py"]
        self.stack.run("setup")
        sizes = {"web": 2, "worker": 3 if self.setup == "machines" else 2, "upkeep": 2}
        self.nodes = [
            Node(self.stack, kind, number + 1, self._own_settings)
            for kind, size in sizes.items()
            for number in range(size)
        ]
        for node in self.nodes:
            node.start()
        self.token = self.stack.token
        self.urls = [node.url for node in self.nodes if node.kind == "web"]
        for node in self.nodes[: len(self.urls)]:
            node.process.wait_for_log(node.url)

    def _own_settings(self, name):
        if self.setup != "machines":
            return {}
        env = {"QC_DATA_DIR": str(self.folder / name)}
        if name in WRONG_CLOCKS:
            env["PYTHONPATH"] = str(Path(__file__).with_name("wrong_clock"))
            env["TEST_CLOCK_ERROR"] = str(WRONG_CLOCKS[name])
        return env
