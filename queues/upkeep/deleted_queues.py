"""Empty deleted queues, and drop each row once its batches have closed and their webhooks are out."""

import time

from django.db.models import QuerySet

from queues.engine import STEP, clock, flows, locked
from queues.models import Bucket, Event, JournalEntry, Queue, QueueDeletion, ReservedReference
from queues.operations import journal
from queues.operations.emptying import LINGER, empty_queue
from queues.upkeep.duties import SHIFT_SECONDS, chore, on_its_own


def _due() -> QuerySet[QueueDeletion]:
    return QueueDeletion.objects.filter(check_at__lte=clock.now())


@chore(needed=lambda: _due().exists())
def clear_deleted_queues() -> bool:
    started, due = time.monotonic(), list(_due())
    for deletion in due:
        with on_its_own(f"Clearing the deleted queue {deletion.code}"):
            if not deletion.emptied:
                empty_queue(deletion, SHIFT_SECONDS / len(due))
            while deletion.emptied and _drop_some(deletion) and time.monotonic() - started < SHIFT_SECONDS:
                pass
    return time.monotonic() - started > SHIFT_SECONDS


def _drop_some(deletion: QueueDeletion) -> bool:
    with locked(deletion.queue_id, *_linked_to(deletion.queue_id)) as ledger:
        queue = ledger.queues.get(deletion.queue_id)
        if queue is None:
            return False
        if queue.groups.filter(has_news=True).exists() or queue.deliveries.exclude(next_try_at=None).exists():
            QueueDeletion.objects.filter(pk=deletion.pk).update(check_at=ledger.now + LINGER)
            return False
        for model in (ReservedReference, Bucket, Event, JournalEntry):
            rows = model.objects
            if ids := list(rows.filter(queue=queue).values_list("id", flat=True)[:STEP]):
                some = rows.filter(id__among=ids)
                if model is JournalEntry:
                    journal.forget_content(JournalEntry.objects.filter(id__among=ids))
                    some.update(queue=None)
                else:
                    some.delete()
                return True
        if group := queue.groups.first():
            group.delete()
            return True
        # Flows reach the queues that this one's parents moved to only through its links.
        linked = _linked_to(queue.pk)
        if not linked <= ledger.queues.keys():
            return True
        for onward_id in queue.linked_ids:
            flows.link_queues(ledger, linked, onward_id)
        # Not through the ledger's copy, which must keep its id until the books are closed.
        Queue.objects.filter(pk=queue.pk).delete()
        return False


def _linked_to(queue_id: int) -> set[int]:
    links = Queue.objects.exclude(pk=queue_id).values_list("id", "linked_ids")
    return {pk for pk, linked_ids in links if queue_id in linked_ids}
