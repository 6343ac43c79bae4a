"""The eight count cards. Every item that isn't canceled is on exactly one."""

from django.db.models import Q

from queues.models import Priority, Queue, State
from queues.reports.shape import Shape

QUEUE_IS_HELD = (
    Q(queue__paused_at__isnull=False)
    | Q(queue__schedule_hold=True)
    | Q(queue__parent_hold=True)
    | Q(queue__breaker_opened_at__isnull=False)
)
NOTHING = Q(pk__in=[])


class CardCounts(Shape):
    waiting: int
    prioritized: int
    active: int
    completed: int
    failed: int
    delayed: int
    waiting_children: int
    paused: int


def _filters(held: Q, running: Q) -> dict[str, Q]:
    ready, high = Q(state=State.READY), Q(priority=Priority.HIGH)
    return {
        "waiting": ready & ~high & running,
        "prioritized": ready & high & running,
        "active": Q(state=State.ACTIVE),
        "completed": Q(state=State.COMPLETED),
        "failed": Q(state=State.FAILED),
        "delayed": Q(state=State.DELAYED),
        "waitingChildren": Q(state=State.BLOCKED),
        "paused": Q(state=State.HELD) | (ready & held),
    }


# Each card's items, in any queue.
CARDS = _filters(QUEUE_IS_HELD, ~QUEUE_IS_HELD)


def card_filter(card: str, queue: Queue) -> Q:
    """As `CARDS`, without the join, for a query that is already about this one queue."""
    return (_filters(Q(), NOTHING) if queue.holds else _filters(NOTHING, Q()))[card]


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
