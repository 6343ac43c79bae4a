"""Runs parts as forked children, restarts any that dies, and stops them together."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NoReturn

from django.conf import settings

logger = logging.getLogger(__name__)

Part = Callable[[], None]

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
RESTART_DELAY = 1.0
# What a part may take, past the shutdown grace, to record its last outcomes.
EXIT_ALLOWANCE = 10.0


class Supervisor:
    def __init__(self, parts: Mapping[str, Part]) -> None:
        self.parts = parts
        self.running: dict[int, str] = {}
        self.due = dict.fromkeys(parts, 0.0)
        self.received: list[int] = []
        # Nothing is ever written: the parts read end-of-file when this process is gone.
        self.lifeline, self.lifeline_holder = os.pipe()

    def run(self, announce: Callable[[], bool] = lambda: True) -> None:
        """Keep the parts up until a signal comes. `announce` is called until it returns true."""
        for number in STOP_SIGNALS:
            signal.signal(number, lambda number, frame: self.received.append(number))
        announced = False
        while not self.received:
            for name, code in self._reap():
                logger.error("The %s process ended with status %s. Restarting it.", name, code)
                self.due[name] = time.monotonic() + RESTART_DELAY
            for name in [name for name, due in self.due.items() if due <= time.monotonic()]:
                self._start(name)
            announced = announced or announce()
            time.sleep(0.25)
        self._stop()

    def _start(self, name: str) -> None:
        sys.stdout.flush()
        # Held back so that the child can't take a signal with this process's handler.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        pid = os.fork()
        if pid == 0:
            self._become(name)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        self.running[pid] = name
        del self.due[name]

    def _become(self, name: str) -> NoReturn:
        status = 1
        try:
            # Ctrl-C goes to the terminal's whole process group, and must reach only the supervisor.
            os.setsid()
            os.close(self.lifeline_holder)
            threading.Thread(target=self._die_with_supervisor, daemon=True).start()
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            self.parts[name]()
            status = 0
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(bool(stop.code))
        except Exception:
            logger.exception("The %s process failed.", name)
        finally:
            os._exit(status)

    def _die_with_supervisor(self) -> None:
        os.read(self.lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    def _reap(self) -> list[tuple[str, int]]:
        ended = []
        # Any child, not only the parts: as a container's first process this one inherits orphans.
        with suppress(ChildProcessError):
            while (child := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = child
                if pid in self.running:
                    _kill_group(pid)
                    ended.append((self.running.pop(pid), os.waitstatus_to_exitcode(status)))
        return ended

    def _stop(self) -> None:
        for pid in self.running:
            os.kill(pid, signal.SIGTERM)
        deadline = time.monotonic() + settings.QC_SHUTDOWN_GRACE + EXIT_ALLOWANCE
        while self.running and time.monotonic() < deadline and self.received.count(signal.SIGINT) < 2:
            time.sleep(0.05)
            self._reap()
        for pid, name in self.running.items():
            logger.warning("The %s process has not stopped. Killing it.", name)
            _kill_group(pid)
            os.waitpid(pid, 0)


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
        os.killpg(leader, signal.SIGKILL)
