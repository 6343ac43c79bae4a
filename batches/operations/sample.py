"""The batch that a new install can run with one click."""

from importlib.resources import files
from io import BytesIO
from uuid import UUID

from batches.importing.sources import Source
from batches.inputs import BatchInput
from batches.models import Batch
from batches.operations.create import create_batch
from queues.access import scope
from queues.access.actor import Actor
from queues.models import Role
from queues.triggers.sample import NAME

FILE = "sample-invoices.csv"


def run_sample_batch(actor: Actor, uuid: UUID | None = None) -> Batch:
    queue = scope.find_default_queue(actor, Role.OPERATOR)
    data = BatchInput(name="Sample invoices", trigger_id=NAME, columns={"reference": "Invoice"})
    source = Source(FILE, BytesIO((files("batches") / FILE).read_bytes()))
    return create_batch(actor, queue.uuid, data, source, uuid)
