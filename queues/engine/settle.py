"""Settling: outcomes are recorded, if their claims still stand."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from django.db import transaction

from queues import codec
from queues.engine import breaker, clock, metrics, sql, throttle, transitions
from queues.engine.ledger import Ledger
from queues.engine.place import Place
from queues.models import Attempt, Item, Lane, Queue, State, Trigger, TriggerKind
from queues.models.fields import to_micros
from queues.triggers.outcome import Ending, Outcome

logger = logging.getLogger(__name__)

FREE_THROTTLES = 20
LONGEST_BACKOFF_MS = 3_600_000
ALONE_AFTER_STALLS = 2
UNKNOWN = "Outcome unknown, and the trigger is not safe to repeat. "
LOG_LINE = "Attempt %(attempt)d of the item %(item)s in %(queue)s failed: %(ending)s."
COMPLETED = Ending.COMPLETED


class Report(NamedTuple):
    item_id: int
    attempt: int
    queue_id: int
    outcome: Outcome


def settle(ledger: Ledger, reports: Sequence[Report], *, by_triggers: bool) -> set[int]:
    """Returns the ids of the items whose report counted. A late or repeated one changes nothing."""
    settled = _complete(ledger, [report for report in reports if report.outcome.ending is COMPLETED])
    others = [report for report in reports if report.outcome.ending is not COMPLETED]
    failures = _Failures(ledger, others, by_triggers=by_triggers) if others else None
    for report in reports:
        if report.outcome.ending is not COMPLETED:
            if failures and failures.record(report):
                settled.add(report.item_id)
        elif by_triggers and report.item_id in settled:
            queue = ledger.queues[report.queue_id]
            if queue.breaker_streak or queue.breaker_opened_at:
                breaker.close(ledger, queue)
            throttle.note_answer(queue)
    if failures:
        failures.write()
    return settled


def _complete(ledger: Ledger, reports: Sequence[Report]) -> set[int]:
    if not reports:
        return set()
    queues, now = ledger.queues, to_micros(ledger.now)
    results = [
        (
            item_id,
            attempt,
            outcome.result and codec.seal(outcome.result, encrypted=queues[queue_id].encrypted),
        )
        for item_id, attempt, queue_id, outcome in reports
    ]
    rows = sql.complete(now, results)
    ledger.news.update(row[0] for row in rows if row[1])
    ledger.lock_groups({row[3] for row in rows})
    first_ids = {row[2]: row[0] for row in reversed(rows)}
    for (queue_id, group_id, run_at, started_at, due_at), count in Counter(row[2:] for row in rows).items():
        active = Place(queue_id, group_id, "active")
        ledger.count(active, active._replace(state="completed"), count, first_ids[queue_id])
        metrics.time_endings(ledger.figures[queue_id], count, run_at, started_at, now, due_at)
    return {row[0] for row in rows}


class _Failures:
    """Every ending but a success: the item fails, or gets another attempt."""

    def __init__(self, ledger: Ledger, reports: list[Report], *, by_triggers: bool) -> None:
        self.ledger, self.by_triggers = ledger, by_triggers
        # A late report's item may be in another queue by now, which this transaction has not locked.
        claimed = {(report.item_id, report.attempt, State.ACTIVE) for report in reports}
        named = Item.objects.filter(id__among={report.item_id for report in reports})
        standing = [row[0] for row in named.values_list("id", "attempt", "state") if row in claimed]
        self.items = {item.pk: item for item in ledger.load(Item.objects.filter(id__among=standing))}
        triggers = Trigger.objects.filter(
            id__among={item.trigger_id for item in self.items.values()} - {None}
        )
        self.triggers = {trigger.pk: trigger for trigger in triggers.only("kind", "repeatable")}
        self.replaced: list[Attempt] = []

    def record(self, report: Report) -> bool:
        item, outcome = self.items.get(report.item_id), report.outcome
        if item is None or item.state != State.ACTIVE or item.attempt != report.attempt:
            return False
        queue, ending, message = self.ledger.queue(item.queue_id), outcome.ending, outcome.message
        trigger = self.triggers.get(item.trigger_id or 0)
        if ending is Ending.THROTTLED and item.throttles >= FREE_THROTTLES:
            ending = Ending.APPLICATION
        unknown = (
            ending in (Ending.STALLED, Ending.TIMEOUT) and trigger is not None and not trigger.repeatable
        )
        if unknown:
            message = UNKNOWN + message
        delay_ms = None if unknown else self._another_attempt(queue, item, ending, outcome.retry_after_ms)
        self._tell_breaker_and_throttle(queue, item, ending, delay_ms or 0)
        if ending in (Ending.APPLICATION, Ending.TIMEOUT, Ending.STALLED):
            # Without the message, which may be an encrypted queue's secret.
            facts = {"item": item.key, "attempt": item.attempt, "queue": queue.code, "ending": str(ending)}
            transaction.on_commit(partial(logger.warning, LOG_LINE, facts, extra=facts))

        # The engine's own words are no secret, and must be storable when the key is missing.
        secret = queue.encrypted and ending not in (Ending.STALLED, Ending.GIVEN_BACK)
        error = transitions.stored_error(message, outcome.traceback, encrypted=secret)
        stopped = transitions.is_stopped(self.ledger, item)
        if stopped and ending in (Ending.THROTTLED, Ending.GIVEN_BACK):
            item.state, item.ended_at, item.stored_error = State.CANCELED, self.ledger.now, error
        elif stopped or delay_ms is None:
            transitions.fail(self.ledger, item, ending, message, error)
            times = (item.run_at, item.started_at, item.ended_at, item.due_at)
            metrics.time_endings(
                self.ledger.figures[queue.pk], 1, *(time and to_micros(time) for time in times)
            )
        else:
            item.ended_at, item.stored_error = self.ledger.now, error
            self.replaced.append(transitions.replace_attempt(item, ending))
            transitions.requeue(self.ledger, item, clock.later(self.ledger.now, delay_ms))
            self.ledger.figures[queue.pk]["retried"] += 1
        return True

    def _another_attempt(
        self, queue: Queue, item: Item, ending: Ending, after_ms: int | None
    ) -> float | None:
        """The delay before the next attempt, or None if the item has earned none."""
        if ending is Ending.GIVEN_BACK:
            return after_ms or 0
        if ending is Ending.THROTTLED:
            item.throttles += 1
            return _backoff_ms(1000, min(item.throttles, 6)) if after_ms is None else after_ms
        if ending is Ending.STALLED:
            item.stalls += 1
            in_process = item.trigger_id and self.triggers[item.trigger_id].kind == TriggerKind.PYTHON
            if in_process and item.stalls >= min(ALONE_AFTER_STALLS, queue.max_stalls - 1):
                item.lane = Lane.ALONE
            return 0 if item.stalls < queue.max_stalls else None
        if ending is Ending.BUSINESS:
            return None
        if self.by_triggers and queue.breaker_opened_at:
            return 0
        if not queue.auto_retry or item.retries >= queue.max_retries:
            return None
        item.retries += 1
        return _backoff_ms(queue.retry_delay_ms, item.retries)

    def _tell_breaker_and_throttle(self, queue: Queue, item: Item, ending: Ending, delay_ms: float) -> None:
        if ending is Ending.THROTTLED:
            throttle.note_refusal(queue, item, self.ledger.now, delay_ms)
        elif self.by_triggers and ending in (Ending.APPLICATION, Ending.TIMEOUT):
            breaker.note_failure(self.ledger, queue, item.pk)
        elif self.by_triggers and ending is Ending.BUSINESS:
            breaker.note_answer(queue)
            throttle.note_answer(queue)

    def write(self) -> None:
        sql.insert_models(self.replaced)
        self.ledger.save(list(self.items.values()))


def _backoff_ms(first_ms: int, number: int) -> float:
    """Doubles each time, up to an hour or the first delay, plus up to a quarter at random."""
    return min(first_ms * 2 ** (number - 1), max(first_ms, LONGEST_BACKOFF_MS)) * random.uniform(1, 1.25)
