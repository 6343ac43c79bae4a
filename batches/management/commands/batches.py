import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

from django_typer.management import command
from typer import Argument, Option

from batches.access import visible_batches
from batches.importing.sources import Source
from batches.inputs import BatchInput
from batches.intake import DateOrder
from batches.management.waiting import has_ended, wait_for
from batches.models import Batch, Status
from batches.operations.control import stop_batch
from batches.operations.create import create_batch
from batches.reports import results
from batches.reports.batches import BatchShape, get_batch
from queues.engine.add import CommitType
from queues.errors import Invalid, WrongState
from queues.inputs.item_filter import ItemQuery
from queues.management import addressing, options, rows
from queues.management.actor import command_line_actor
from queues.management.options import PAGE, FolderKey, FolderPath, Limit, Offset, Output, given
from queues.management.output import AnsweringCommand, Format, Row, Window, cut
from queues.reports.items import item_shapes, list_items
from queues.scratch import scratch_file

COLUMNS = (
    "Key",
    "Name",
    "Status",
    "RunsRequested",
    "RunsComplete",
    "RunsFailed",
    "RunsTimeout",
    "RunsCanceled",
)
RESULT_COLUMNS = ("UniqueKey", "Reference", "Status", "Output", "ExceptionReason")

Key = Annotated[str, Argument(help="The batch's key.")]
Wait = Annotated[bool, Option("--wait", help="Show progress, and return when the batch has ended.")]
Timeout = Annotated[float | None, Option(min=0, help="Wait, but fail after this many seconds.")]
Column = Annotated[str | None, Option(help="The header of the column that holds it.")]
Detected = Annotated[str | None, Option(help="Detected unless given.")]


class Command(AnsweringCommand):
    help = "Run the rows of a file as a batch, follow it and get its results."

    @command()
    def create(
        self,
        queue_name: options.QueueName,
        file: Annotated[Path, Argument(help="A CSV or Excel file, or - for standard input.")],
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        name: Annotated[str | None, Option(help="By default, the file's name.")] = None,
        trigger: options.Trigger = None,
        batch_size: Annotated[int | None, Option(help="Rows in each item. By default, one.")] = None,
        reference_column: Column = None,
        priority_column: Column = None,
        due_date_column: Column = None,
        defer_date_column: Column = None,
        date_order: Annotated[DateOrder | None, Option(help="How to read a date like 03/04/2027.")] = None,
        time_zone: Annotated[str | None, Option(help="For dates with no zone. By default, UTC.")] = None,
        encoding: Detected = None,
        delimiter: Detected = None,
        header_row: Annotated[int | None, Option(help="The line of the headers, from 1.")] = None,
        sheet: Annotated[str | None, Option(help="The name of a workbook's sheet.")] = None,
        commit_type: Annotated[
            CommitType, Option(help="What one refused row means for the others.")
        ] = CommitType.ALL_OR_NOTHING,
        on_done_trigger: Annotated[str | None, Option(help="Runs once when the batch is complete.")] = None,
        on_done_webhook_url: Annotated[str | None, Option(help="Is told when the batch ends.")] = None,
        wait: Wait = False,
        timeout: Timeout = None,
        output: Output = Format.TABLE,
    ) -> None:
        """Start a batch from a file."""
        actor = command_line_actor()
        folder = addressing.folder_if_named(actor, folder_path, folder_key)
        queue = addressing.queue_id(actor, folder, queue_name)
        columns = {
            "reference": reference_column,
            "priority": priority_column,
            "dueDate": due_date_column,
            "deferDate": defer_date_column,
        }
        settings = given(
            BatchInput,
            name=name,
            trigger_id=trigger,
            batch_size=batch_size,
            columns={field: header for field, header in columns.items() if header is not None},
            date_order=date_order,
            time_zone=time_zone,
            encoding=encoding,
            delimiter=delimiter,
            header_row=header_row,
            sheet=sheet,
            commit_type=commit_type,
            on_done_trigger_id=on_done_trigger,
            on_done_webhook_url=on_done_webhook_url,
        )
        with _opened(file) as source:
            batch = create_batch(actor, queue, settings, source)
        self._show_batch(output, "BatchCreated", batch, wait, timeout)

    @command(name="list")
    def list_batches(
        self,
        queue_name: Annotated[str | None, Option(help="Only the queue with exactly this name.")] = None,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        archived: Annotated[bool, Option("--archived", help="List the archived ones instead.")] = False,
        limit: Limit = PAGE,
        offset: Offset = 0,
        output: Output = Format.TABLE,
    ) -> None:
        """List batches, newest first."""
        actor = command_line_actor()
        folder = addressing.folder_if_named(actor, folder_path, folder_key)
        queues = (
            addressing.queues_in(actor, folder)
            if queue_name is None
            else addressing.queues_named(actor, folder, queue_name)
        )
        found = visible_batches(actor).filter(group__queue__in=queues, archived=archived)
        batches, window = cut(found.order_by("-pk"), limit, offset)
        self.show_list(output, "BatchList", [_row(BatchShape.of(one)) for one in batches], window, COLUMNS)

    @command()
    def status(
        self, key: Key, wait: Wait = False, timeout: Timeout = None, output: Output = Format.TABLE
    ) -> None:
        """Show a batch's status and counts."""
        self._show_batch(output, "Batch", get_batch(command_line_actor(), key), wait, timeout)

    @command()
    def stop(
        self, key: Key, with_dependents: options.WithDependents = False, output: Output = Format.TABLE
    ) -> None:
        """Cancel what has not started. Running items finish."""
        batch = stop_batch(command_line_actor(), key, with_dependents=with_dependents)
        self._show_batch(output, "BatchStopped", batch)

    @command(name="results")
    def get_results(
        self,
        key: Key,
        file: Annotated[
            Path | None, Option(help="Write every row to this .csv or .xlsx file, or as CSV to - .")
        ] = None,
        failed: Annotated[bool, Option("--failed", help="Only the failures.")] = False,
        limit: Limit = PAGE,
        offset: Offset = 0,
        output: Output = Format.TABLE,
    ) -> None:
        """List a batch's items with their outcomes, or write its rows with theirs to a file."""
        actor = command_line_actor()
        if file is None:
            by = {"batch_id": get_batch(actor, key).uuid, "state": "failed" if failed else None}
            page = list_items(actor, given(ItemQuery, **by, limit=limit, offset=offset), seconds=None)
            found = rows.item_rows(item_shapes(actor, page.rows))
            self.show_list(
                output, "BatchResults", found, Window(limit, offset, bool(page.next)), RESULT_COLUMNS
            )
            return
        report = results.failed_rows if failed else results.results
        download = report(actor, key, "xlsx" if file.suffix.lower() == ".xlsx" else "csv")
        if str(file) != "-":
            with file.open("wb") as written:
                size = sum(map(written.write, download.chunks))
            self.show(output, "BatchResultsWritten", {"File": str(file), "Bytes": size})
        elif sys.stdout.isatty():
            raise Invalid("A terminal would obey control characters in the rows. Pipe them, or name a file.")
        else:
            sys.stdout.buffer.writelines(download.chunks)

    def _show_batch(
        self, output: Format, code: str, batch: Batch, wait: bool = False, timeout: float | None = None
    ) -> None:
        if not wait and timeout is None:
            self.show(output, code, _row(BatchShape.of(batch)))
            return
        last = wait_for(command_line_actor(), batch.uuid, timeout)
        self.show(output, code, _row(last), success=last.status == Status.COMPLETE)
        if not has_ended(last):
            raise WrongState(f"The batch {last.id} has not ended after {timeout:g} s. It goes on.")
        if last.status == Status.CANCELED:
            raise WrongState(last.error or f"The batch {last.id} was stopped.")


def _row(batch: BatchShape) -> Row:
    return rows.pascal_row(batch, id="Key", queue_id="QueueDefinitionKey", trigger_id="Trigger")


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    """Intake reads a file more than once, so a pipe is copied first."""
    piped = str(path) == "-"
    with nullcontext(sys.stdin.buffer) if piped else path.open("rb") as file:
        if not piped and file.seekable():
            yield Source(path.name, file)
            return
        with scratch_file() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield Source("Standard input" if piped else path.name, copy)
