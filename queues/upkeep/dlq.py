"""A queue's failed items are its DLQ. They can be retried on a timer, and limited in age and number."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from django.db.models import F, Q, QuerySet

from queues.access.actor import Actor
from queues.engine import edits, guard, locked, transitions
from queues.models import FailureKind, Item, Queue, RetentionAction, ReviewStatus, Rule, State, Sweep
from queues.operations import journal
from queues.operations.expiry import NEEDED_BY_A_FLOW
from queues.reports.item_ranges import in_index
from queues.upkeep import sweeps
from queues.upkeep.duties import chore
from queues.upkeep.retention import Removal
from queues.upkeep.sweeps import Policy, Row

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
                journal.record_loaded(Actor.system("DLQ auto-retry"), "item.retried", ledger, items)
        return Counter({"batch stopped": stopped, "unsafe for a flow": len(due) - len(items) - stopped})


class MaxAge(Removal):
    rule, setting, states = Rule.DLQ_AGE, "dlq_max_age_ms", (State.FAILED,)
    applies = REMOVES & Q(dlq_max_age_ms__isnull=False, n_failed__gt=0)


class MaxEntries(Removal):
    rule, setting, states = Rule.DLQ_ENTRIES, "dlq_max_entries", (State.FAILED,)
    applies = REMOVES & Q(n_failed__gt=F("dlq_max_entries"))

    def wait_ms(self, queue: Queue) -> int:
        return 0

    def unread(self, queue: Queue, sweep: Sweep) -> QuerySet[Item]:
        """The first to have failed come first."""
        failed = in_index("item_by_failure").filter(queue=queue, ended_at__gte=sweep.after_ended_at)
        return failed.exclude(ended_at=sweep.after_ended_at, id__lte=sweep.after).order_by("ended_at", "id")

    def still_due(self, queue: Queue, item_ids: Sequence[int]) -> list[int]:
        due = Item.objects.filter(id__among=super().still_due(queue, item_ids))
        return [pk for _, pk in sorted(due.values_list("ended_at", "id"))][: _excess(queue)]

    def act(self, queue: Queue, item_ids: list[int]) -> Counter[str]:
        """Takes the first that may go, and no more than the excess."""
        safe = guard.safe_part(item_ids, guard.Change.REMOVE)
        left = [pk for pk in item_ids if pk in safe]
        skipped = Counter({NEEDED_BY_A_FLOW: len(item_ids) - len(left)})
        while left and (excess := _excess(Queue.objects.get(pk=queue.pk))):
            skipped += super().act(queue, left[:excess])
            left = left[excess:]
        return skipped


def _excess(queue: Queue) -> int:
    return 0 if queue.dlq_max_entries is None else max(queue.n_failed - queue.dlq_max_entries, 0)


POLICIES = (AutoRetry(), MaxAge(), MaxEntries())


@chore(needed=lambda: sweeps.any_due(POLICIES))
def apply_dlq_policy() -> bool:
    return sweeps.work(POLICIES)
