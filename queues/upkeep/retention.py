"""Finished items, and unfinished ones that have gone stale, leave when their period is over."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from queues.engine import clock
from queues.models import Archive, Queue, RetentionAction, Rule, State
from queues.operations import expiry
from queues.upkeep import sweeps
from queues.upkeep.duties import chore
from queues.upkeep.sweeps import DAY_MS, MINUTE_MS, Policy, Row

DRAFT_LIFE = timedelta(hours=6)


class Removal(Policy):
    action = "retention_action"
    # Items fall due one by one. Waiting gathers them into fewer files.
    gap_ms = 5000

    def act(self, queue: Queue, item_ids: list[int]) -> Counter[str]:
        action = getattr(queue, self.action)

        def still_due(current: Queue, ids: Sequence[int]) -> list[int]:
            return self.still_due(current, ids) if getattr(current, self.action) == action else []

        removal = expiry.Expiry(queue, self.rule, still_due)
        removal.apply(action, item_ids)
        return removal.skipped


class Retention(Removal):
    gap_ms = 60 * MINUTE_MS
    revisit_ms = DAY_MS

    def wait_ms(self, queue: Queue) -> int:
        return getattr(queue, self.setting) * DAY_MS


class Finished(Retention):
    rule, setting = Rule.FINISHED, "retention_days"
    # Failed parents go first, since they hold on to their children.
    states = (State.FAILED, State.COMPLETED, State.CANCELED)
    applies = ~Q(retention_action=RetentionAction.NONE) & ~Q(n_failed=0, n_completed=0, n_canceled=0)


class Stale(Retention):
    rule, setting, action = Rule.STALE, "stale_retention_days", "stale_retention_action"
    states = (State.BLOCKED, State.READY)
    applies = ~Q(stale_retention_action=RetentionAction.NONE) & ~Q(n_blocked=0, n_ready=0)

    def since(self, queue: Queue, row: Row) -> datetime:
        """A retry, or the end of a deferral, makes an item young again."""
        return max(row.created_at, row.run_at)

    def obstacle(self, row: Row) -> str | None:
        return "batch paused" if row.group__paused else super().obstacle(row)


POLICIES = (Stale(), Finished())


@chore(needed=lambda: sweeps.any_due(POLICIES), every=10)
def apply_retention() -> bool:
    return sweeps.work(POLICIES)


def _abandoned_drafts() -> QuerySet[Archive]:
    return Archive.objects.filter(draft=True, created_at__lt=clock.now() - DRAFT_LIFE)


@chore(needed=lambda: _abandoned_drafts().exists(), every=3600)
def discard_abandoned_drafts() -> None:
    expiry.discard_drafts(_abandoned_drafts())
