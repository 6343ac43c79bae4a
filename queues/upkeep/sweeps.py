"""Passes over a queue's old items, for retention and the DLQ.

Ids grow with time, so a pass reads items in id order and stops at the first that was added too
recently to be due. It keeps its place between steps, and works out when the next pass can find anything.
"""

import logging
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from queues.engine import clock
from queues.errors import QueueControlError
from queues.models import Item, Queue, ReviewStatus, Rule, State, Sweep
from queues.models.fields import EPOCH
from queues.upkeep.duties import SHIFT_SECONDS

logger = logging.getLogger(__name__)

WINDOW = 1000
MINUTE_MS = 60_000
DAY_MS = 86_400_000
# A step that died or failed is taken again after this long.
LEASE_MS = 2 * MINUTE_MS
# The rest after a pass, for each item that it read and left. It bounds the cost of reading them again.
REST_MS_PER_ITEM = 2


class Row(NamedTuple):
    id: int
    queue_id: int
    state: str
    created_at: datetime
    run_at: datetime
    ended_at: datetime | None
    review_status: str
    failure_kind: str | None
    dlq_retries: int
    trigger__repeatable: bool | None
    group__paused: bool | None
    group__moving_from_id: int | None


class Policy(ABC):
    rule: Rule
    states: Sequence[State]
    # The queues that it concerns, and the field of theirs that holds its setting.
    applies: Q
    setting: str
    # The least time between two passes, and how soon skipped items get another look.
    gap_ms = 0
    revisit_ms = MINUTE_MS

    def wait_ms(self, queue: Queue) -> int:
        return getattr(queue, self.setting)

    def unread(self, queue: Queue, sweep: Sweep) -> QuerySet[Item]:
        """What the pass has yet to read, in its order."""
        return Item.objects.filter(queue=queue, state=sweep.state, id__gt=sweep.after).order_by("id")

    def since(self, queue: Queue, row: Row) -> datetime | None:
        """When the item's wait began, or None if this policy will never take it."""
        return row.ended_at or row.created_at

    def obstacle(self, row: Row) -> str | None:
        if row.state == State.FAILED and row.review_status == ReviewStatus.IN_REVIEW:
            return "in review"
        return "batch being moved" if row.group__moving_from_id else None

    @abstractmethod
    def act(self, queue: Queue, item_ids: list[int]) -> Counter[str]:
        """Returns how many items it skipped, by reason."""

    def due_at(self, queue: Queue, row: Row) -> datetime | None:
        since = self.since(queue, row)
        return since and clock.later(since, self.wait_ms(queue))

    def still_due(self, queue: Queue, item_ids: Sequence[int]) -> list[int]:
        if not self.queues().filter(pk=queue.pk).exists():
            return []
        now = clock.now()
        rows = sorted(_rows(Item.objects.filter(id__among=item_ids)))
        here = [row for row in rows if row.queue_id == queue.pk and row.state in self.states]
        due = [row for row in here if (at := self.due_at(queue, row)) and at <= now]
        return [row.id for row in due if not self.obstacle(row)]

    def queues(self) -> QuerySet[Queue]:
        return Queue.objects.filter(self.applies, deleted_at=None)

    def due_queues(self, now: datetime) -> QuerySet[Queue]:
        resting = Sweep.objects.filter(
            Q(news_at__gt=now) | Q(event_last=OuterRef("event_last")),
            queue=OuterRef("pk"),
            rule=self.rule,
            version=OuterRef("version"),
            setting=OuterRef(self.setting),
            due_at__gt=now,
        )
        return self.queues().filter(~Exists(resting))


def any_due(policies: Sequence[Policy]) -> bool:
    now = clock.now()
    first, *others = (policy.due_queues(now).values("id") for policy in policies)
    return first.union(*others, all=True).exists()


def work(policies: Sequence[Policy]) -> bool:
    """A step for each due queue in turn, the longest waiting first, until the shift ends."""
    ends = time.monotonic() + SHIFT_SECONDS
    while due := [(p, pk) for p in policies for pk in p.due_queues(clock.now()).values_list("id", flat=True)]:
        waited = Sweep.objects.filter(queue_id__among={pk for _, pk in due})
        since = {(rule, pk): at for rule, pk, at in waited.values_list("rule", "queue_id", "due_at")}
        due.sort(key=lambda pair: since.get((pair[0].rule, pair[1]), EPOCH))
        for policy, queue_id in due:
            step(policy, queue_id)
            if time.monotonic() > ends:
                return True
    return False


def step(policy: Policy, queue_id: int) -> None:
    now = clock.now()
    queue = policy.due_queues(now).filter(pk=queue_id).first()
    if queue is None:
        return
    sweep, _ = Sweep.objects.get_or_create(queue=queue, rule=policy.rule)
    settings = (queue.version, getattr(queue, policy.setting))
    if not sweep.state or (sweep.version, sweep.setting) != settings:
        sweep.version, sweep.setting = settings
        sweep.state, sweep.after, sweep.passed_over, sweep.skipping = policy.states[0], 0, 0, {}
        sweep.started_at, sweep.event_last, sweep.after_ended_at = now, queue.event_last, EPOCH
        sweep.soonest_at = clock.later(now, DAY_MS)
    sweep.due_at = sweep.news_at = clock.later(now, LEASE_MS)
    if not _save_unless_overtaken(sweep):
        return
    try:
        _advance(policy, queue, sweep, now)
        sweep.error = ""
    except Exception as error:
        # One queue's trouble, such as a missing key, must not stop the others' passes.
        known = isinstance(error, QueueControlError | OSError)
        sweep.error = str(error) if known else "It failed unexpectedly. The server's log has the cause."
        logger.error("%s of %s stopped: %s", policy.rule.label, queue.code, sweep.error, exc_info=not known)
    _save_unless_overtaken(sweep)


def _advance(policy: Policy, queue: Queue, sweep: Sweep, now: datetime) -> None:
    rows = _rows(policy.unread(queue, sweep)[:WINDOW]) if getattr(queue, f"n_{sweep.state}") else []
    due: list[int] = []
    skipped: Counter[str] = Counter()
    more = len(rows) == WINDOW
    for row in rows:
        earliest = clock.later(row.created_at, policy.wait_ms(queue))
        if earliest > now:
            sweep.soonest_at, more = min(sweep.soonest_at, earliest), False
            break
        due_at = policy.due_at(queue, row)
        if due_at is None or due_at > now:
            sweep.soonest_at = min(sweep.soonest_at, due_at or sweep.soonest_at)
            sweep.passed_over += 1
        elif reason := policy.obstacle(row):
            skipped[reason] += 1
        else:
            due.append(row.id)
    if due:
        skipped += policy.act(queue, due)
    sweep.skipping = dict(Counter(sweep.skipping) + skipped)
    sweep.due_at = sweep.news_at = clock.now()
    applies = policy.queues().filter(pk=queue.pk).exists()
    if applies and more:
        sweep.after, sweep.after_ended_at = rows[-1].id, rows[-1].ended_at or EPOCH
    elif applies and (later_states := policy.states[policy.states.index(sweep.state) + 1 :]):
        sweep.state, sweep.after = later_states[0], 0
    else:
        _end_pass(policy, queue, sweep)


def _end_pass(policy: Policy, queue: Queue, sweep: Sweep) -> None:
    now, skipped = sweep.due_at, sum(sweep.skipping.values())
    if skipped:
        sweep.soonest_at = min(sweep.soonest_at, clock.later(now, policy.revisit_ms))
        if sweep.skipping != sweep.skipped:
            reasons = ", ".join(f"{count} {reason}" for reason, count in sweep.skipping.items())
            logger.info("%s of %s skipped: %s.", policy.rule.label, queue.code, reasons)
    rested_at = clock.later(now, max(policy.gap_ms, (sweep.passed_over + skipped) * REST_MS_PER_ITEM))
    sweep.due_at = max(rested_at, sweep.soonest_at)
    sweep.news_at = max(rested_at, clock.later(sweep.started_at, policy.wait_ms(queue)))
    sweep.state, sweep.ended_at, sweep.skipped = "", now, sweep.skipping


def _save_unless_overtaken(sweep: Sweep) -> bool:
    values = {f.attname: getattr(sweep, f.attname) for f in Sweep._meta.concrete_fields if not f.primary_key}
    unchanged = Sweep.objects.filter(pk=sweep.pk, steps=sweep.steps)
    sweep.steps += 1
    return bool(unchanged.update(**values | {"steps": sweep.steps}))


def _rows(items: QuerySet[Item]) -> list[Row]:
    return [Row(*values) for values in items.values_list(*Row._fields)]
