from functools import partial
from uuid import UUID

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from queues import codec, stored_files
from queues.access import scope
from queues.access.actor import Actor
from queues.models import Archive, JournalEntry, Queue, Role
from queues.models.keys import parse_key
from queues.operations import journal
from queues.reports.archives import find_archive, records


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
            return
    default_storage.delete(archive.plain_path)
    _seal_journal(archive)
    row.update(to_seal=False)


def _seal_journal(archive: Archive) -> None:
    """Its items' edits are in the journal too."""
    keys = (parse_key(record["key"]) for record in records(archive) if record["type"] == "item")
    entries = JournalEntry.objects.filter(item_id__among=[parts.item_id for parts in keys if parts])
    quoting = entries.filter(action__in=journal.QUOTING, stored_details__isnull=False)
    for pk in list(quoting.values_list("id", flat=True)):
        entry = quoting.filter(pk=pk)
        for stored in entry.values_list("stored_details", flat=True):
            entry.update(stored_details=codec.encode(codec.decode(stored), encrypted=True))
