"""Taking items out of the database, with or without an archive.

The file is written first, outside the lock. One transaction then checks that it still says the
truth, lists it and removes the items, so each item is in exactly one place whatever happens.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from queues import codec, limits, stored_files
from queues.access.actor import Actor
from queues.engine import Ledger, clock, edits, guard, locked
from queues.models import Archive, ArchivedPart, Attachment, Item, JournalEntry, Queue, RetentionAction, Rule
from queues.models.item import UNFINISHED
from queues.operations import journal
from queues.portions import portions
from queues.reports import archive_file

NEEDED_BY_A_FLOW = "needed by a flow"
CHANGED = "changed meanwhile"
FILE_MISSING = "attachment missing from storage"
TRIES = 3


@dataclass
class Expiry:
    queue: Queue
    rule: Rule
    # Asked again under the lock: which of these items are due in the queue as it now stands?
    still_due: Callable[[Queue, Sequence[int]], list[int]]
    skipped: Counter[str] = field(default_factory=Counter)

    def apply(self, action: str, item_ids: Sequence[int]) -> None:
        if action == RetentionAction.DELETE:
            with locked(self.queue) as ledger:
                removable = self._removable(ledger, item_ids)
                self._remove(ledger, removable, "items.expired")
                journal.forget_content(JournalEntry.objects.filter(item_id__among=removable))
        elif action == RetentionAction.ARCHIVE:
            for portion in self._portions(item_ids):
                self._archive(portion)

    def _removable(self, ledger: Ledger, item_ids: Sequence[int]) -> list[int]:
        due = self.still_due(ledger.queue(self.queue), item_ids)
        safe = guard.safe_part(due, guard.Change.REMOVE)
        self.skipped[NEEDED_BY_A_FLOW] += len(due) - len(safe)
        return sorted(safe)

    def _portions(self, item_ids: Sequence[int]) -> Iterator[list[int]]:
        """Attachments would make one file huge."""
        sizes: Counter[int] = Counter()
        incomplete = set()
        attachments = Attachment.objects.filter(item_id__among=item_ids)
        for item_id, size, path in attachments.values_list("item_id", "size", "path"):
            sizes[item_id] += size
            if not default_storage.exists(path):
                incomplete.add(item_id)
        self.skipped[FILE_MISSING] += len(incomplete)
        whole = sorted(set(item_ids) - incomplete)
        return portions(whole, weigh=sizes.__getitem__, weight=limits.ATTACHMENT_BYTES)

    def _archive(self, item_ids: list[int]) -> None:
        for _ in range(TRIES):
            with locked(self.queue) as ledger:
                item_ids = self._removable(ledger, item_ids)
                before = archive_file.fingerprints(item_ids)
            if not item_ids:
                return
            archive = Archive.objects.create(
                queue=self.queue,
                queue_code=self.queue.code,
                rule=self.rule,
                sealed=self.queue.encrypted,
                created_at=clock.now(),
            )
            try:
                key = _key_for(self.queue)
                stored_files.save(archive.path, _measured(archive, item_ids), sealed=archive.sealed)
                with locked(self.queue) as ledger:
                    after = archive_file.fingerprints(self._removable(ledger, item_ids))
                    if after == before and key == _key_for(ledger.queue(self.queue)):
                        self._commit(ledger, archive, item_ids)
                        return
            finally:
                discard_drafts(Archive.objects.filter(pk=archive.pk))
            self.skipped[CHANGED] += sum(prints != before[pk] for pk, prints in after.items())
            item_ids = [pk for pk, prints in after.items() if prints == before[pk]]
        self.skipped[CHANGED] += len(item_ids)

    def _commit(self, ledger: Ledger, archive: Archive, item_ids: list[int]) -> None:
        rows = sorted(Item.objects.filter(id__among=item_ids).values_list("id", "group_id", "created_at"))
        added = [created_at for *_, created_at in rows]
        if not Archive.objects.filter(pk=archive.pk).update(
            draft=False,
            count=len(rows),
            size=archive.size,
            first_added_at=min(added),
            last_added_at=max(added),
        ):
            return
        firsts = {group_id: pk for pk, group_id, _ in reversed(rows) if group_id}
        ArchivedPart.objects.bulk_create(
            ArchivedPart(archive=archive, group_id=group_id, first_item_id=pk)
            for group_id, pk in firsts.items()
        )
        self._remove(ledger, item_ids, "items.archived", archive=str(archive))

    def _remove(self, ledger: Ledger, item_ids: list[int], action: str, **details: Any) -> None:
        if not item_ids:
            return
        selection = Item.objects.filter(id__among=item_ids)
        if stale := [pk for pk, state in selection.values_list("id", "state") if state in UNFINISHED]:
            edits.cancel(ledger, Item.objects.filter(id__among=stale))
        edits.remove(ledger, ledger.load(selection))
        journal.record(
            Actor.system("retention"),
            action,
            self.queue,
            rule=self.rule.label,
            count=len(item_ids),
            **details,
        )


def discard_drafts(archives: QuerySet[Archive]) -> None:
    for archive in archives.filter(draft=True):
        # The row goes first, so that its writer, if only slow, can no longer commit it.
        with transaction.atomic():
            if draft := Archive.objects.select_for_update().filter(pk=archive.pk, draft=True).first():
                draft.delete()
        if draft:
            default_storage.delete(archive.path)


def _measured(archive: Archive, item_ids: list[int]) -> Iterator[bytes]:
    for chunk in archive_file.compressed(item_ids, archive.created_at):
        archive.size += len(chunk)
        yield chunk


def _key_for(queue: Queue) -> bytes | None:
    """A file sealed while the keys rotate may have been missed by the rotation."""
    return codec.headers()[0] if queue.encrypted else None
