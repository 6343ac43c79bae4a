"""The Celery workers. Each queue has its own, so that no kind of work takes another's capacity."""

import signal
import socket
import sys
import warnings
from typing import Any

from celery import signals
from celery.apps import worker as celery_worker
from celery.exceptions import SecurityWarning
from django.db import close_old_connections

from config.celery import app
from config.processes.pool import TaskPool
from config.processes.supervisor import STOP_SIGNALS

CHORE_PROCESSES = 3


class Worker(celery_worker.Worker):
    def install_platform_tweaks(self, worker: Any) -> None:
        # Celery's own handlers report Ctrl-C as a failure, and run the command again on SIGHUP.
        for number in STOP_SIGNALS:
            install = celery_worker.install_worker_term_handler  # type: ignore[attr-defined]
            install(worker, sig=number.name, verbose=False)


def consume_runs(processes: int, slots: int) -> None:
    from queues.workers import process

    process.install(slots)
    _consume("runs", pool=TaskPool, processes=processes)


def consume_ticks() -> None:
    _consume("upkeep", pool="solo", processes=1)


def consume_chores() -> None:
    _consume("chores", pool=TaskPool, processes=CHORE_PROCESSES)


def _consume(queue: str, *, pool: str | type[TaskPool], processes: int) -> None:
    # Celery warns of running as root on account of pickle, which is not accepted here.
    warnings.simplefilter("ignore", SecurityWarning)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Leaves LOGGING in force.
    signals.task_prerun.connect(lambda **_: close_old_connections(), weak=False)
    if pool is TaskPool:
        _shield_tasks_from_sigterm()
    worker = Worker(
        app=app,
        hostname=f"{queue}@{socket.gethostname()}",
        queues=[queue],
        pool_cls=pool,
        concurrency=processes,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    sys.exit(worker.exitcode)


def _shield_tasks_from_sigterm() -> None:
    """A service manager signals every process at once, but only the parent may begin the shutdown."""
    handlers = []

    @signals.task_prerun.connect(weak=False)
    def shield(**_: Any) -> None:
        handlers.append(signal.signal(signal.SIGTERM, lambda number, frame: None))

    @signals.task_postrun.connect(weak=False)
    def unshield(**_: Any) -> None:
        signal.signal(signal.SIGTERM, handlers.pop())
