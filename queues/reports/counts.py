"""The eight count cards. Every item that isn't canceled is on exactly one."""

from django.db.models import Q

from queues.models import Priority, Queue, State
from queues.models.queue import is_held
from queues.reports.shape import Shape

READY, HIGH, HELD = Q(state=State.READY), Q(priority=Priority.HIGH), is_held("queue")


class CardCounts(Shape):
    waiting: int
    prioritized: int
    active: int
    completed: int
    failed: int
    delayed: int
    waiting_children: int
    paused: int


# Each card's items, in any queue.
CARDS = {
    "waiting": READY & ~HIGH & ~HELD,
    "prioritized": READY & HIGH & ~HELD,
    "active": Q(state=State.ACTIVE),
    "completed": Q(state=State.COMPLETED),
    "failed": Q(state=State.FAILED),
    "delayed": Q(state=State.DELAYED),
    "waitingChildren": Q(state=State.BLOCKED),
    "paused": Q(state=State.HELD) | (READY & HELD),
}


def card_counts(queue: Queue) -> CardCounts:
    held = bool(queue.holds)
    return CardCounts(
        waiting=0 if held else queue.n_ready - queue.n_prioritized,
        prioritized=0 if held else queue.n_prioritized,
        active=queue.n_active,
        completed=queue.n_completed,
        failed=queue.n_failed,
        delayed=queue.n_delayed,
        waiting_children=queue.n_blocked,
        paused=queue.n_held + (queue.n_ready if held else 0),
    )
