"""A finished batch's webhook and on-done run, once; and a webhook for later changes, once they pause."""

from datetime import timedelta

from pydantic_core import to_json

from batches.models import Batch, Reader, Status
from batches.reports.batches import BatchShape
from queues.engine import Ledger, clock, locked
from queues.engine.add import CommitType, add_items
from queues.engine.insert import NewItem
from queues.outbound import outbox
from queues.upkeep.duties import on_its_own, quick

QUIET_FOR = timedelta(seconds=5)
LONGEST_SILENCE = timedelta(minutes=1)
BATCHES_A_TICK = 100


@quick()
def report_batches() -> None:
    with_news = Batch.objects.filter(group__has_news=True).exclude(reader=Reader.REQUEST)
    due = Batch.objects.filter(update_due_at__lte=clock.now())
    for seen in [*with_news[:BATCHES_A_TICK], *due[:BATCHES_A_TICK]]:
        with on_its_own(f"Reporting the batch {seen.uuid}"):
            _report(seen)


def _report(seen: Batch) -> None:
    with locked(seen.queue) as ledger:
        batch = Batch.objects.filter(pk=seen.pk, group__queue=seen.queue).first()
        if batch is None:
            return
        group = batch.group = ledger.group(batch.group)
        if group.has_news:
            group.has_news = False
            if batch.reported_totals is None:
                _complete(ledger, batch)
            if group.changed_at and batch.settings.on_done_webhook_url:
                since = batch.unreported_since or ledger.now
                batch.change(
                    unreported_since=since, update_due_at=min(ledger.now + QUIET_FOR, since + LONGEST_SILENCE)
                )
        if batch.update_due_at and batch.update_due_at <= ledger.now:
            if group.totals != batch.reported_totals:
                _send(batch, "batch.updated", BatchShape.of(batch))
            batch.change(reported_totals=group.totals, unreported_since=None, update_due_at=None)


def _complete(ledger: Ledger, batch: Batch) -> None:
    shape = BatchShape.of(batch, batch.group.final_totals)
    batch.change(reported_totals=batch.group.final_totals)
    stopped_at, finished_at = batch.group.stopped_at, batch.group.finished_at
    if stopped_at and finished_at and stopped_at <= finished_at:
        _send(batch, "batch.canceled", shape)
        return
    # A retry may have begun since it finished, and even have been stopped.
    shape.status = Status.COMPLETE
    _send(batch, "batch.completed", shape)
    if batch.on_done_trigger_id and not batch.queue.deleted_at:
        run = NewItem(content=to_json(shape), trigger_id=batch.on_done_trigger_id)
        added, _ = add_items(ledger, batch.queue, [run], CommitType.ALL_OR_NOTHING)
        batch.change(on_done_key=added[0].key)


def _send(batch: Batch, kind: str, shape: BatchShape) -> None:
    if url := batch.settings.on_done_webhook_url:
        outbox.send(batch.queue, url, kind, shape, group=batch.group)
