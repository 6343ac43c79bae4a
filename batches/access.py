"""Which batches and uploads an actor may reach."""

from uuid import UUID

from django.db.models import QuerySet

from batches.inputs import BatchSettings
from batches.models import Batch, Reader, Upload
from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.models import Queue, Role, Trigger


def visible_batches(actor: Actor) -> QuerySet[Batch]:
    living = Batch.objects.filter(deleted_at=None).exclude(reader=Reader.REQUEST)
    return living.filter(group__queue__in=scope.queues(actor, Role.VIEWER))


def find_batch(actor: Actor, batch_id: str | UUID, role: Role, *, even_deleted: bool = False) -> Batch:
    missing = "There is no such batch."
    batch = Batch.objects.filter(group__uuid=scope.as_uuid(str(batch_id)) or UUID(int=0)).first()
    if batch is None or (batch.deleted_at and not even_deleted):
        raise NotFound(missing)
    scope.require_role(actor, batch.queue, role, missing=missing)
    return batch


def find_upload(actor: Actor, upload_id: UUID) -> Upload:
    """An upload is its sender's alone."""
    if upload := Upload.objects.filter(uuid=upload_id, user=actor.user).first():
        return upload
    raise NotFound("This upload has expired. Send the file again.")


def started_from(actor: Actor, upload_id: UUID) -> Batch | None:
    batch = Batch.objects.filter(upload_uuid=upload_id).first()
    return batch and find_batch(actor, batch.uuid, Role.OPERATOR)


def trigger_for(actor: Actor, queue: Queue, settings: BatchSettings) -> Trigger | None:
    if settings.trigger_id:
        return scope.trigger_for(actor, settings.trigger_id, queue)
    return queue.trigger
