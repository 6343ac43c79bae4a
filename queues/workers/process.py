"""Ties the drain to the life of a Celery pool process."""

import ctypes
import logging
import os
import select
import sys
import time
from multiprocessing import RawValue
from typing import Any

from celery import signals
from django.conf import settings
from django.db import connections

from queues.engine import wakeup
from queues.triggers import declared
from queues.workers.drain import Drain
from queues.workers.heartbeat import Heartbeat

logger = logging.getLogger(__name__)

LAST_REPORTS_SECONDS = 5
# A turn gives up the interpreter at each statement, while holding locks. It must get it back soon.
SWITCH_INTERVAL = 0.001

_drain: Drain | None = None


def install(slots: int) -> None:
    """Call in the Celery parent, before it starts its pool."""
    declared.load_all(settings.QC_TRIGGER_MODULES)
    # A drain that ends its process has said why, and billiard reports any other death.
    logging.getLogger("celery.worker.request").addFilter(
        lambda line: "WorkerLostError" not in line.getMessage()
    )
    stopping = RawValue(ctypes.c_bool)
    # Every pool process and companion inherits the writing end, so it closes with the last of them.
    all_gone, still_here = os.pipe()

    @signals.worker_shutting_down.connect(weak=False)
    def stop_claiming(**_: Any) -> None:
        stopping.value = True

    @signals.worker_shutdown.connect(weak=False)
    def wait_for_last_reports(**_: Any) -> None:
        os.close(still_here)
        select.select([all_gone], [], [], LAST_REPORTS_SECONDS)

    @signals.worker_process_init.connect(weak=False)
    def prepare(**_: Any) -> None:
        global _drain
        connections.close_all()
        sys.setswitchinterval(SWITCH_INTERVAL)
        _drain = Drain(Heartbeat(slots), slots, lambda: stopping.value)


def drain() -> None:
    if _drain is None:
        raise RuntimeError("Start workers with `queue-control worker`.")
    wakeup.acknowledge()
    while not _drain.vitals.worker_id:
        if _drain.is_stopping():
            return
        time.sleep(0.02)
    _drain.vitals.draining = True
    try:
        _drain.run()
    except Exception:
        # Its claims would stay active under a live heartbeat. A dead process's are recovered.
        logger.exception("The drain failed, so its process is replaced.")
        os._exit(1)
    _drain.vitals.draining = False
