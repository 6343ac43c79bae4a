"""The breaker holds a queue whose triggers keep failing, and tries one item now and then."""

from queues.engine import clock
from queues.engine.ledger import Ledger
from queues.models import Queue

FIRST_PROBE_MS = 2000
SLOWEST_PROBE_MS = 30_000
# Where the next probe starts, among the queue's heads. It moves on, so one bad item can't keep the hold.
PROBE = "probe"


def note_failure(ledger: Ledger, queue: Queue, item_id: int) -> None:
    queue.breaker_streak += 1
    if not queue.breaker_opened_at:
        if queue.breaker_threshold is None or queue.breaker_streak < queue.breaker_threshold:
            return
        queue.breaker_opened_at = ledger.now
        ledger.event(queue.pk, "breaker opened", 0, item_id)
    wait_ms = clock.elapsed_ms(queue.breaker_opened_at, ledger.now) / 10
    queue.breaker_probe_at = clock.later(ledger.now, min(max(wait_ms, FIRST_PROBE_MS), SLOWEST_PROBE_MS))
    queue.breaker_item_id = item_id


def note_answer(queue: Queue) -> None:
    """A business failure ends a streak, but only a success lets go."""
    queue.breaker_streak = 0


def close(ledger: Ledger, queue: Queue) -> None:
    queue.breaker_streak = 0
    if queue.breaker_opened_at:
        queue.breaker_opened_at = queue.breaker_probe_at = queue.breaker_item_id = None
        queue.heads.pop(PROBE, None)
        ledger.event(queue.pk, "breaker closed")
