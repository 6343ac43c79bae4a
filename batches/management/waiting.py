"""Following a batch to its end."""

import time
from uuid import UUID

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from batches.models import Status
from batches.reports.batches import BatchShape, get_batch
from queues.access.actor import Actor
from queues.reports.health import engine_health

POLL_SECONDS = 0.25


def has_ended(batch: BatchShape) -> bool:
    """A stopped batch goes on until its last running item ends."""
    return batch.status in (Status.COMPLETE, Status.CANCELED) and _done(batch) >= batch.runs_requested


def wait_for(actor: Actor, batch_id: UUID, seconds: float | None) -> BatchShape:
    """The batch at its end, or when the time is up. The bar goes to standard error, if that is a terminal."""
    started, console = time.monotonic(), Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        while True:
            batch = BatchShape.of(get_batch(actor, batch_id))
            bar.update(
                task, total=batch.runs_requested or None, completed=_done(batch), description=_note(batch)
            )
            if has_ended(batch) or (seconds is not None and time.monotonic() - started >= seconds):
                return batch
            time.sleep(POLL_SECONDS)


def _done(batch: BatchShape) -> int:
    return batch.runs_complete + batch.runs_failed + batch.runs_timeout + batch.runs_canceled


def _note(batch: BatchShape) -> str:
    failed = batch.runs_failed + batch.runs_timeout
    notes = {
        "importing": batch.importing,
        "paused": batch.paused,
        f"{failed:,} failed": failed,
        "no worker is running": batch.trigger_id and not has_ended(batch) and not engine_health().workers,
    }
    return ", ".join([batch.status, *(note for note, applies in notes.items() if applies)])
