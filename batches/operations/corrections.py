"""Running failed rows again: as they are, or from a corrected copy of the file of failed rows."""

from uuid import UUID

from batches.access import find_batch
from batches.importing import sources
from batches.importing.sources import Source
from batches.inputs import FileInput
from batches.intake import open_table
from batches.models import Batch
from batches.operations.corrected_file import ITEMS_A_STEP, CorrectedFile, Fix
from queues import limits
from queues.access.actor import Actor
from queues.engine import edits, groups, locked
from queues.errors import Duplicate, WrongState
from queues.inputs.bulk_actions import BulkActionInput
from queues.inputs.item_filter import ItemFilter
from queues.models import BulkAction, Item, Role
from queues.operations import flow_safety, journal, verdicts
from queues.operations.bulk.actions import start_bulk_action
from queues.portions import portions
from queues.reports.failures import OPEN_REVIEWS
from queues.reports.shape import Shape


class Corrected(Shape):
    """`corrected` of the `retried` had changes. `skipped` had moved on since the download, or can't rerun."""

    retried: int = 0
    corrected: int = 0
    skipped: int = 0


def retry_failed(actor: Actor, batch_id: str | UUID, uuid: UUID | None = None) -> tuple[Batch, BulkAction]:
    batch = _retryable(actor, batch_id)
    failed = ItemFilter(batch_id=batch.uuid, state=["failed"], review_status=OPEN_REVIEWS)
    action = start_bulk_action(actor, BulkActionInput(kind="retry", filter=failed, confirmed=True), uuid)
    return Batch.objects.get(pk=batch.pk), action


def correct_rows(
    actor: Actor, batch_id: str | UUID, data: FileInput, uploaded: Source | None = None
) -> Corrected:
    """The whole file is checked before any item changes."""
    batch = _retryable(actor, batch_id)
    with sources.at_hand(sources.given(data, uploaded), limits.FILE_BYTES, sources.REQUEST_SECONDS) as source:
        sheet = CorrectedFile(batch, open_table(source.file, data.read_options))
    outcome = Corrected(skipped=len(sheet.rows))
    for fixes in portions(sheet.fixes, ITEMS_A_STEP):
        _apply(actor, batch, fixes, outcome)
    outcome.skipped -= outcome.retried
    return outcome


def _retryable(actor: Actor, batch_id: str | UUID) -> Batch:
    batch = find_batch(actor, batch_id, Role.REVIEWER)
    if batch.group.stopped_at:
        raise WrongState("The batch was stopped, so its rows can't run again. Start a new batch with them.")
    return batch


def _apply(actor: Actor, batch: Batch, fixes: list[Fix], outcome: Corrected) -> None:
    by_id = {fix.item_id: fix for fix in fixes}
    with flow_safety.naming_stranded(actor), locked(*groups.queue_ids(batch.group)) as ledger:
        found = Item.objects.filter(id__among=by_id, queue_id__among=ledger.queues)
        items = ledger.load(found, "stored_content")
        items = [i for i in items if (i.attempt, i.version) == (by_id[i.pk].attempt, by_id[i.pk].version)]
        ready, changed = [], []
        for item in edits.retryable(ledger, items):
            if changes := by_id[item.pk].changes:
                try:
                    edits.edit(ledger, item, **changes)
                except Duplicate:
                    continue
                changed.append(item)
            ready.append(item)
        ledger.save(changed)
        details = {item.pk: by_id[item.pk].journaled for item in changed}
        journal.record_loaded(actor, "item.corrected", ledger, changed, details)
        if ready:
            verdicts.retry(actor, ledger, ready)
    outcome.retried += len(ready)
    outcome.corrected += len(changed)
