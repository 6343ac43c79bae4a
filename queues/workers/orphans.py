"""A command has a process group of its own, so it would outlive a worker process that is killed."""

import os
import signal
from contextlib import suppress

import psutil

from queues.models import Item, Queue, State, TriggerKind
from queues.models.keys import format_key


def end_commands_of(worker_id: int) -> None:
    """Each is known by its environment, so starting one costs no bookkeeping."""
    busy = Queue.objects.filter(n_active__gt=0)
    active = Item.objects.filter(
        queue__in=busy, state=State.ACTIVE, worker_id=worker_id, trigger__kind=TriggerKind.COMMAND
    )
    runs = {
        (format_key(pk, nonce), str(attempt))
        for pk, nonce, attempt in active.values_list("id", "nonce", "attempt")
    }
    for process in psutil.process_iter() if runs else ():
        with suppress(psutil.Error, OSError):
            variables = process.environ()
            if (variables.get("QC_ITEM_KEY"), variables.get("QC_ATTEMPT")) in runs:
                os.killpg(os.getpgid(process.pid), signal.SIGKILL)
