"""Tools that start and steer batches."""

from typing import Annotated
from uuid import UUID

from pydantic import Field, StrictBool

from batches.access import find_batch
from batches.inputs import BatchFilter, BatchInput
from batches.operations import control, create
from batches.reports import batches
from batches.reports.batches import BatchShape
from queues import limits
from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.inputs.base import WHOLE, Handle, parse
from queues.mcp.tool import Effect, OneQueue, tool
from queues.models import Role
from queues.reports.shape import Shape

LISTED = 1000


class NewBatch(OneQueue):
    queue_id: Handle = Field(description="The existing queue that the user chose.")
    trigger_id: Handle = Field(description="The existing trigger that the user chose, from list_triggers.")
    name: str | None = Field(default=None, description="What people see the batch as.")
    csv_url: str | None = Field(default=None, description="Where to fetch the CSV. Give this or csvData.")
    csv_data: str | None = Field(default=None, description="The CSV's text, headers first, up to 10 MB.")
    batch_size: Annotated[int, Field(ge=0, le=limits.FILE_ROWS), WHOLE] | None = Field(
        default=None, description="Rows in each run. With 0 or 1, every row is a run of its own."
    )
    on_done_trigger_id: str | None = Field(default=None, description="Runs once when the batch completes.")
    on_done_webhook_url: str | None = Field(default=None, description="Gets a POST when the batch ends.")


class OneBatch(OneQueue):
    batch_id: Handle = Field(description="The batch's id, from create_batch or list_batches.")


class Archiving(OneBatch):
    archived: StrictBool = Field(description="True archives the batch, and false brings it back.")


class BatchList(Shape):
    batches: list[BatchShape]
    archived_batches: list[BatchShape]
    has_more: bool = Field(description=f"Whether a list was cut to its newest {LISTED:,}.")


class BatchDeleted(BatchShape):
    deleted: bool


@tool(Effect.CHANGES, idempotent=False, calls_out=True)
def create_batch(actor: Actor, new: NewBatch) -> BatchShape:
    """Run the rows of a CSV through a trigger, within a queue's limits. First ASK THE USER which existing
    queue and which existing trigger to use. Unless they ask you to, don't choose for them, create either one,
    or write code that finds or creates them. Every call starts a new batch. Follow it with get_batch_status,
    or name a trigger or a webhook to be told when it is done."""
    given = {name: value for name, value in new.model_dump(exclude={"queue_id"}).items() if value}
    return BatchShape.of(create.create_batch(actor, new.queue_id, parse(BatchInput, given)))


@tool(Effect.READS)
def get_batch_status(actor: Actor, asked: OneBatch) -> BatchShape:
    """Read a batch's status (pending, running, complete or canceled) and how many of its runs were requested,
    completed, failed, timed out and canceled. A complete batch can have failed runs: list_failures says why.
    If it doesn't advance, call explain_queue."""
    return BatchShape.of(batches.get_batch(actor, _in_queue(actor, asked)))


@tool(Effect.READS)
def list_batches(actor: Actor, asked: OneQueue) -> BatchList:
    """List a queue's batches, newest first, each with its status and counters. Archived ones are listed
    apart, and deleted ones not at all."""
    current = batches.list_batches(actor, asked.queue_id, BatchFilter(limit=LISTED))
    archived = batches.list_batches(actor, asked.queue_id, BatchFilter(limit=LISTED, archived="true"))
    return BatchList(
        batches=current.shaped(BatchShape.of).items,
        archived_batches=archived.shaped(BatchShape.of).items,
        has_more=bool(current.next or archived.next),
    )


@tool(Effect.DESTROYS)
def stop_batch(actor: Actor, asked: OneBatch) -> BatchShape:
    """Cancel a batch and its pending runs, for good. Runs in progress finish. A batch that has already ended
    stays as it is."""
    return BatchShape.of(control.stop_batch(actor, _in_queue(actor, asked)))


@tool(Effect.DESTROYS)
def delete_batch(actor: Actor, asked: OneBatch) -> BatchDeleted:
    """Stop a batch if it hasn't ended, and take it off every list. To keep its record in view, use
    stop_batch."""
    batch = control.delete_batch(actor, _in_queue(actor, asked))
    return BatchDeleted(**dict(BatchShape.of(batch)), deleted=True)


@tool(Effect.CHANGES)
def archive_batch(actor: Actor, asked: Archiving) -> BatchShape:
    """Move a batch off the main list, or back onto it. Its runs are untouched, and it can still be read."""
    return BatchShape.of(control.archive_batch(actor, _in_queue(actor, asked), archived=asked.archived))


def _in_queue(actor: Actor, asked: OneBatch) -> UUID:
    queue = scope.find_queue(actor, asked.queue_id, Role.VIEWER)
    batch = find_batch(actor, asked.batch_id, Role.VIEWER, even_deleted=True)
    if batch.queue != queue:
        raise NotFound(f"This batch is in the queue {batch.queue.uuid}, not in “{queue.name}”.")
    return batch.uuid


TOOLS = (create_batch, get_batch_status, list_batches, stop_batch, delete_batch, archive_batch)
