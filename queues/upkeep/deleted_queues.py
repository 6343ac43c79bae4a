"""Empty deleted queues, and drop each row once its batches have closed and their webhooks are out."""

import logging
import time

from django.db.models import QuerySet

from queues.engine import STEP, clock, locked
from queues.errors import QueueControlError
from queues.models import Bucket, Event, JournalEntry, Queue, ReservedReference
from queues.models.deletion import QueueDeletion
from queues.operations.emptying import LINGER, empty_queue
from queues.upkeep.duties import SHIFT_SECONDS, chore

logger = logging.getLogger(__name__)


def _due() -> QuerySet[QueueDeletion]:
    return QueueDeletion.objects.filter(check_at__lte=clock.now())


@chore(needed=lambda: _due().exists())
def clear_deleted_queues() -> bool:
    started, due = time.monotonic(), list(_due())
    for deletion in due:
        if deletion.emptied:
            while _drop_some(deletion) and time.monotonic() - started < SHIFT_SECONDS:
                pass
            continue
        try:
            empty_queue(deletion, SHIFT_SECONDS / len(due))
        except QueueControlError as error:
            logger.warning("The queue %s could not be emptied: %s", deletion.code, error.message)
    return time.monotonic() - started > SHIFT_SECONDS


def _drop_some(deletion: QueueDeletion) -> bool:
    with locked(deletion.queue_id) as ledger:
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
                    some.update(queue=None)
                else:
                    some.delete()
                return True
        if group := queue.groups.first():
            group.delete()
            return True
        # Not through the ledger's copy, which must keep its id until the books are closed.
        Queue.objects.filter(pk=queue.pk).delete()
        return False
