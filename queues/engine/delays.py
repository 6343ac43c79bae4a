"""Delayed items become ready when they fall due, or sooner when promoted."""

from django.db.models import Max, QuerySet

from queues.engine import throttle
from queues.engine.ledger import STEP, Ledger
from queues.models import Item, Queue, State
from queues.models.fields import NEVER


def release_due(ledger: Ledger, queue: Queue) -> None:
    """One step. More is left while `is_due`."""
    if not is_due(ledger, queue):
        return
    if queue.promote_left:
        count = min(queue.promote_left, STEP)
        promoted = _soonest(queue).filter(id__lte=queue.promote_through)[:count]
        moved = len(ledger.move(promoted, state=State.READY, run_at=ledger.now))
        queue.promote_left = queue.promote_left - count if moved == count else 0
    else:
        ledger.move(_soonest(queue).filter(run_at__lte=ledger.now)[:STEP], state=State.READY)
    queue.next_due_at = _soonest(queue).values_list("run_at", flat=True).first()


def is_due(ledger: Ledger, queue: Queue) -> bool:
    return bool(queue.promote_left) or (queue.next_due_at or NEVER) <= ledger.now


def promote(ledger: Ledger, queue: Queue, count: int | None) -> int:
    """Promote the soonest due. Past one step, the rest follow in turns and upkeep."""
    following = Item.objects.filter(queue=queue, state=State.DELAYED, run_at__gte=NEVER).count()
    available = max(queue.n_delayed - following - queue.promote_left, 0)
    count = available if count is None else min(count, available)
    if count:
        queue.promote_left += count
        queue.promote_through = Item.objects.aggregate(last=Max("id"))["last"]
        ledger.event(queue.pk, "promoted", count)
        throttle.lift(queue)
        release_due(ledger, queue)
    return count


def _soonest(queue: Queue) -> QuerySet[Item]:
    return Item.objects.filter(queue=queue, state=State.DELAYED, run_at__lt=NEVER).order_by("run_at", "id")
