from functools import partial
from uuid import UUID

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from queues import codec, stored_files
from queues.access import scope
from queues.access.actor import Actor
from queues.models import Archive, Queue, Role
from queues.operations import journal
from queues.reports.archives import find_archive


@transaction.atomic
def delete_archive(actor: Actor, archive_id: str | UUID) -> None:
    """For good. Its rows leave their batches' results too."""
    archive = find_archive(actor, archive_id)
    if archive.queue and not actor.is_superuser:
        scope.require_role(actor, archive.queue, Role.MANAGER)
    journal.record(actor, "archive.deleted", archive, count=archive.count)
    for path in (archive.plain_path, archive.sealed_path):
        transaction.on_commit(partial(default_storage.delete, path))
    archive.delete()


def protect(archives: QuerySet[Archive], target: Queue) -> None:
    """Call it when these archives' items come to belong to `target`. Upkeep seals the files."""
    if target.encrypted:
        archives.filter(sealed=False, draft=False).update(to_seal=True)


def seal(archive: Archive) -> None:
    """Safe to repeat after a crash at any point."""
    row = Archive.objects.filter(pk=archive.pk)
    if not archive.sealed:
        key = codec.headers()[0]
        draft = stored_files.save(f"{archive.plain_path}.draft", archive.chunks(), sealed=True)
        if key != codec.headers()[0]:
            # The rotation that has just begun may miss this file, so it is written again.
            default_storage.delete(draft)
            return
        stored_files.rename(draft, archive.sealed_path)
        if not row.update(sealed=True):
            default_storage.delete(archive.sealed_path)
    default_storage.delete(archive.plain_path)
    row.update(to_seal=False)
