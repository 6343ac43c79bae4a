from functools import partial
from uuid import UUID

from django.core.files.storage import default_storage
from django.db import transaction

from queues.access import scope
from queues.access.actor import Actor
from queues.models import Role
from queues.operations import journal
from queues.reports.archives import find_archive


@transaction.atomic
def delete_archive(actor: Actor, archive_id: str | UUID) -> None:
    """For good. Its rows leave their batches' results too."""
    archive = find_archive(actor, archive_id)
    if archive.queue and not actor.is_superuser:
        scope.require_role(actor, archive.queue, Role.MANAGER)
    journal.record(actor, "archive.deleted", archive, count=archive.count)
    transaction.on_commit(partial(default_storage.delete, archive.path))
    archive.delete()
