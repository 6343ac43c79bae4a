"""Each worker process forks a small companion that sends its heartbeats.

A thread would not do: a trigger can hold the interpreter's lock for as long as it likes.
"""

import ctypes
import logging
import os
import pickle
import select
import signal
import socket
import threading
import time
from collections.abc import Sequence
from multiprocessing import RawValue
from typing import NoReturn

import psutil
from django.db import Error, connection

from queues.engine import clock
from queues.engine.settle import Report
from queues.engine.turn import take_turn
from queues.models import Worker
from queues.workers import orphans

logger = logging.getLogger(__name__)

BEAT_SECONDS = 0.75


class Vitals(ctypes.Structure):
    """Shared between the two processes."""

    _fields_ = (
        ("worker_id", ctypes.c_int64),
        ("draining", ctypes.c_bool),
        # The live worker processes of the whole install.
        ("processes", ctypes.c_int64),
        # On the monotonic clock. Past it every running function is overdue, and the drain has not noticed.
        ("wedged_at", ctypes.c_double),
    )


class Heartbeat:
    def __init__(self, slots: int) -> None:
        """Call before the process has threads or a database connection."""
        self.vitals: Vitals = RawValue(Vitals)
        worker = psutil.Process()
        listening, self._telling = os.pipe()
        if companion := os.fork():
            os.close(listening)
            threading.Thread(target=_end_with, args=[companion], name="companion", daemon=True).start()
            return
        try:
            os.close(self._telling)
            os.setsid()  # It cleans up after a kill of the worker's whole group, too.
            _Companion(worker, self.vitals, slots).accompany(listening)
        except Exception:
            logger.exception("A heartbeat failed, so its worker process is replaced.")
            worker.kill()
        finally:
            os._exit(0)

    def exit_then_report(self, reports: Sequence[Report]) -> NoReturn:
        """End this process. Only then are these runs really stopped, so the companion records them."""
        with os.fdopen(self._telling, "wb", closefd=False) as pipe:
            pickle.dump(list(reports), pipe)
        os._exit(0)


def _end_with(companion: int) -> None:
    os.waitpid(companion, 0)
    logger.error("A worker process lost its heartbeat, and is replaced.")
    os._exit(1)


class _Companion:
    def __init__(self, worker: psutil.Process, vitals: Vitals, slots: int) -> None:
        self.worker, self.vitals, self.slots = worker, vitals, slots

    def accompany(self, pipe: int) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        last_words = b""
        while True:
            if not last_words and not self._beat():
                break
            if select.select([pipe], [], [], BEAT_SECONDS)[0]:
                if not (more := os.read(pipe, 1 << 16)):
                    break
                last_words += more
            elif os.getppid() != self.worker.pid:
                break
        try:
            orphans.end_commands_of(self.vitals.worker_id)
            Worker.objects.filter(pk=self.vitals.worker_id).update(stopped=True, draining=False)
            if last_words:
                take_turn(self.vitals.worker_id, pickle.loads(last_words), free=0, idle=True)
        except Error as error:
            logger.warning("Could not record a worker's end; stall recovery will: %s", error)

    def _beat(self) -> bool:
        """Returns whether the worker still exists."""
        try:
            if self.worker.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE):
                return True
            if 0 < self.vitals.wedged_at < time.monotonic():
                logger.error(
                    "A trigger past its timeout blocks process %d, which is replaced.", self.worker.pid
                )
                self.worker.kill()
            now = clock.now()
            row = Worker.objects.filter(pk=self.vitals.worker_id)
            if not row.update(heartbeat_at=now, draining=self.vitals.draining):
                identity = {"host": socket.gethostname(), "pid": self.worker.pid, "slots": self.slots}
                self.vitals.worker_id = Worker.objects.create(started_at=now, heartbeat_at=now, **identity).pk
            self.vitals.processes = Worker.objects.alive(now).count()
        except psutil.NoSuchProcess:
            return False
        except Error:
            connection.close()
        return True
