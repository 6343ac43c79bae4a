"""Stages a batch's rows piece by piece, under a lease, and accepts them all in one commit."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import islice

from django.db import DatabaseError, connection
from django.db.models import QuerySet

from batches.importing import entries
from batches.importing.entries import Entry
from batches.intake import ItemValues, Problem, Table
from batches.models import Batch, Reader, SkippedRows, Upload
from queues import codec
from queues.engine import Ledger, clock, groups, locked, staging, steps
from queues.engine.add import CommitType, open_queue
from queues.errors import WrongState
from queues.models import ItemGroup

LEASE = timedelta(seconds=20)
RENEW_EVERY_SECONDS = 4


class Superseded(WrongState):
    def __init__(self) -> None:
        super().__init__("Reading the file was interrupted. Send it again.")


def import_rows(batch: Batch, table: Table, on_accepting: Callable[[Batch], None] = lambda _: None) -> None:
    """Goes on where an earlier reader stopped. Raises if the file is refused."""
    stops = batch.settings.commit_type == CommitType.STOP_ON_FIRST_FAILURE
    batch.change(stored_headers=codec.encode(table.headers, encrypted=True))
    unread = islice(
        entries.read(table, batch.settings, batch.queue, stop_at_problem=stops), batch.entries_read, None
    )
    for piece in entries.in_pieces(() if batch.cut_at_line else unread):
        with _as_reader(batch) as ledger:
            _stage(ledger, batch, entries.with_duplicates(open_queue(ledger, batch.queue), piece))
            batch.change(entries_read=batch.entries_read + len(piece), read_fraction=table.progress)
        if batch.cut_at_line:
            break
    if not batch.rows:
        first = list(islice(batch.skipped_rows(), entries.PROBLEMS_LISTED))
        raise entries.refusal(first, "The file has no row that can run.")
    with _as_reader(batch) as ledger:
        open_queue(ledger, batch.queue)
        groups.accept(ledger, batch.group)
        _stop_reading(batch)
        on_accepting(batch)


def refuse(batch: Batch, cause: str) -> None:
    """Close a background import. Upkeep drops what was staged."""
    with _as_reader(batch) as ledger:
        if groups.stop_unless_finished(ledger, batch.group):
            batch.change(stored_error=codec.encode(cause, encrypted=True))
        batch.change(rows=0)
        _stop_reading(batch)


def erase(batch: Batch) -> None:
    """Leave no trace of a batch that a request began and never accepted."""
    with locked(batch.queue) as ledger:
        group = ledger.group(batch.group)
        if group.accepted_at:
            return
        groups.stop_unless_finished(ledger, group)
    steps.bring_up_to_date(group)
    with locked(batch.queue):
        ItemGroup.objects.filter(pk=group.pk).delete()


@contextmanager
def lease_kept(batch: Batch) -> Iterator[None]:
    """Renews from a thread: a download, or a pass over a column's dates, can outlast the lease."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(RENEW_EVERY_SECONDS):
            with suppress(DatabaseError):
                _while_ours(batch).update(lease_until=clock.now() + LEASE)
            connection.close()

    thread = threading.Thread(target=renew, name="import-lease", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def _stage(ledger: Ledger, batch: Batch, piece: list[Entry]) -> None:
    if problems := [entry for entry in piece if isinstance(entry, Problem)]:
        if batch.settings.commit_type == CommitType.ALL_OR_NOTHING:
            raise entries.refusal(problems, "The file was refused.")
        if batch.settings.commit_type == CommitType.STOP_ON_FIRST_FAILURE:
            piece, problems = piece[: piece.index(problems[0])], problems[:1]
            batch.change(cut_at_line=problems[0].line)
        SkippedRows.objects.create(batch=batch, stored_rows=codec.encode(problems, encrypted=True))
    good = [entry for entry in piece if isinstance(entry, ItemValues)]
    staging.stage(ledger, batch.group, [entries.new_item(values, batch.trigger_id) for values in good])
    rows = sum(values.row_count for values in good)
    batch.change(rows=batch.rows + rows, rows_skipped=batch.rows_skipped + len(problems))


def _stop_reading(batch: Batch) -> None:
    upload = Upload.objects.filter(pk=batch.upload_id or 0).first()
    batch.change(reader=Reader.NOBODY, upload=None, stored_file_url=None)
    if upload:
        upload.discard()


@contextmanager
def _as_reader(batch: Batch) -> Iterator[Ledger]:
    with locked(*groups.queue_ids(batch.group)) as ledger:
        if not _while_ours(batch).update(lease_until=ledger.now + LEASE):
            raise Superseded
        yield ledger


def _while_ours(batch: Batch) -> QuerySet[Batch]:
    return Batch.objects.filter(pk=batch.pk, readings=batch.readings, reader__gt="")
