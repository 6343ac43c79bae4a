"""Holds are independent: each has its own way in and out. Lock with `descendants=True` to change one."""

from queues.engine import breaker, throttle
from queues.engine.ledger import Ledger
from queues.models import Queue


def pause(ledger: Ledger, queue: Queue, by: str, reason: str = "") -> bool:
    queue = ledger.queue(queue)
    if queue.paused_at:
        return False
    queue.paused_at, queue.paused_by, queue.pause_reason = ledger.now, by, reason
    ledger.event(queue.pk, "paused")
    pass_down(ledger, queue)
    return True


def resume(ledger: Ledger, queue: Queue) -> bool:
    """Lifts the manual hold and the breaker's. The schedule and the parent keep theirs."""
    queue = ledger.queue(queue)
    if not queue.paused_at and not queue.breaker_opened_at:
        return False
    queue.paused_at, queue.paused_by, queue.pause_reason = None, "", ""
    breaker.close(ledger, queue)
    throttle.lift(queue)
    ledger.event(queue.pk, "resumed")
    pass_down(ledger, queue)
    return True


def set_schedule_hold(ledger: Ledger, queue: Queue, held: bool) -> None:
    queue = ledger.queue(queue)
    if queue.schedule_hold != held:
        queue.schedule_hold = held
        ledger.event(queue.pk, "paused by schedule" if held else "resumed by schedule")
        pass_down(ledger, queue)


def pass_down(ledger: Ledger, queue: Queue) -> None:
    """Set the `parent` hold of all below this queue."""
    parents = [ledger.queue(queue)]
    for parent in parents:
        for child in ledger.queues.values():
            if child.parent_id == parent.pk:
                child.parent_hold = bool(parent.holds)
                parents.append(child)


def renest(ledger: Ledger, queue: Queue) -> None:
    """After a change of parent. The ledger must hold the new parent."""
    queue = ledger.queue(queue)
    queue.parent_hold = queue.parent_id is not None and bool(ledger.queue(queue.parent_id).holds)
    pass_down(ledger, queue)
