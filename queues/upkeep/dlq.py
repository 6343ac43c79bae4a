"""A queue's failed items are its DLQ. They can be retried on a timer, and limited in age and number."""

from collections import Counter
from datetime import datetime

from django.db.models import F, Q

from queues.access.actor import Actor
from queues.engine import edits, locked, transitions
from queues.models import FailureKind, Item, Queue, RetentionAction, ReviewStatus, State
from queues.models.archive import Rule
from queues.operations import journal
from queues.upkeep import sweeps
from queues.upkeep.duties import chore
from queues.upkeep.retention import Removal
from queues.upkeep.sweeps import WINDOW, Policy, Row

REMOVES = ~Q(retention_action=RetentionAction.NONE)


class AutoRetry(Policy):
    rule, setting, states = Rule.DLQ_RETRY, "dlq_retry_interval_ms", (State.FAILED,)
    applies = Q(dlq_auto_retry=True, dlq_max_auto_retries__gt=0, n_failed__gt=0)

    def since(self, queue: Queue, row: Row) -> datetime | None:
        settled = row.review_status == ReviewStatus.VERIFIED
        hopeless = row.failure_kind in (FailureKind.BUSINESS, FailureKind.ABANDONED)
        spent = row.dlq_retries >= queue.dlq_max_auto_retries
        return None if settled or hopeless or spent else row.ended_at

    def obstacle(self, row: Row) -> str | None:
        cut_short = row.failure_kind in (FailureKind.STALLED, FailureKind.TIMEOUT)
        return "outcome unknown" if cut_short and row.trigger__repeatable is False else super().obstacle(row)

    def act(self, queue: Queue, item_ids: list[int]) -> Counter[str]:
        with locked(queue) as ledger:
            due = ledger.load(
                Item.objects.filter(id__among=self.still_due(ledger.queue(queue), item_ids)), "stored_error"
            )
            stopped = sum(transitions.is_stopped(ledger, item) for item in due)
            if items := edits.retryable(ledger, due):
                edits.retry(ledger, items, by_person=False)
                journal.record_items(Actor.system("DLQ auto-retry"), "item.retried", queue, items)
        return Counter({"batch stopped": stopped, "unsafe for a flow": len(due) - len(items) - stopped})


class MaxAge(Removal):
    rule, setting, states = Rule.DLQ_AGE, "dlq_max_age_ms", (State.FAILED,)
    applies = REMOVES & Q(dlq_max_age_ms__isnull=False, n_failed__gt=0)


class MaxEntries(Removal):
    rule, setting, states = Rule.DLQ_ENTRIES, "dlq_max_entries", (State.FAILED,)
    applies = REMOVES & Q(n_failed__gt=F("dlq_max_entries"))

    def wait_ms(self, queue: Queue) -> int:
        return 0

    def room(self, queue: Queue) -> int:
        limit = queue.dlq_max_entries
        return 0 if limit is None else min(max(queue.n_failed - limit, 0), WINDOW)


POLICIES = (AutoRetry(), MaxAge(), MaxEntries())


@chore(needed=lambda: sweeps.any_due(POLICIES))
def apply_dlq_policy() -> bool:
    return sweeps.work(POLICIES)
