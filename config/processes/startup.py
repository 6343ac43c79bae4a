"""What every long-running command does before it forks."""

import gc
import logging
import os
import signal
import sys
import time
from importlib import import_module

from django.db import OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor
from django_typer.management import TyperCommand

from config.celery import app
from config.processes.supervisor import STOP_SIGNALS

logger = logging.getLogger(__name__)

DEFAULT_PROCESSES = min(os.cpu_count() or 1, 4)
DEFAULT_SLOTS = 100


class ProcessCommand(TyperCommand):
    # The checks load every page and route, and depend on nothing that an install can change.
    requires_system_checks = ()
    suppressed_base_arguments = {
        "version",
        "verbosity",
        "settings",
        "pythonpath",
        "traceback",
        "show_locals",
        "hide_locals",
        "no_color",
        "force_color",
        "skip_checks",
    }

    def run_from_argv(self, argv: list[str]) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, lambda number, frame: sys.exit(0))
        super().run_from_argv(argv)


def prepare() -> None:
    """Wait for the database and its tables, then load the code once for the forked processes to share."""
    said = None
    while obstacle := _obstacle():
        if obstacle != said:
            logger.warning(said := obstacle)
        time.sleep(1)
    app.loader.import_default_modules()
    app.connection_for_read().get_transport_cls()
    import_module("celery.worker.consumer")
    connections.close_all()
    share_memory()


def share_memory() -> None:
    """A collection writes to every object that it visits, which would copy a forked process's pages."""
    gc.collect()
    gc.freeze()


def _obstacle() -> str | None:
    try:
        executor = MigrationExecutor(connection)
    except OperationalError as error:
        connection.close()
        return f"Waiting for the database: {' '.join(str(error).split())}"
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return "The database isn't up to date. Waiting for `queue-control setup`."
    return None
