"""Turns release what is due. This does it when no worker has a slot to spare."""

from django.db.models import Q, QuerySet

from queues.engine import clock, delays, locked
from queues.models import Queue
from queues.upkeep.duties import chore, on_its_own


def _queues_with_due_items() -> QuerySet[Queue]:
    due = Q(next_due_at__lte=clock.now()) | Q(promote_left__gt=0)
    return Queue.objects.filter(due, wake_at__isnull=False)


@chore(needed=lambda: _queues_with_due_items().exists())
def release_due_items() -> bool:
    released = []
    for queue_id in _queues_with_due_items().values_list("id", flat=True):
        with on_its_own(f"Releasing the due items of queue {queue_id}"):
            with locked(queue_id) as ledger:
                delays.release_due(ledger, ledger.queue(queue_id))
            released.append(queue_id)
    return _queues_with_due_items().filter(id__among=released).exists()
