"""When each kind of alert holds, and the sentence that says so."""

from collections.abc import Callable
from datetime import datetime

from queues.engine import clock
from queues.models import AlertKind, Lane, Queue, Worker
from queues.reports import backlog
from queues.reports.reasons import time_until

# A rate over fewer items than this says little.
FEWEST_ENDINGS = 10

Thresholds = dict[Queue, int]


def _ready(thresholds: Thresholds, now: datetime) -> dict[Queue, str]:
    return {
        queue: f"{_items(queue.n_ready)} ready, above the threshold of {most:,}."
        for queue, most in thresholds.items()
        if queue.n_ready > most
    }


def _oldest_wait(thresholds: Thresholds, now: datetime) -> dict[Queue, str]:
    waits = backlog.oldest_wait_ms(thresholds, now)
    return {
        queue: f"A ready item has waited {time_until(clock.later(now, waits[queue.pk]), now)}."
        for queue, most in thresholds.items()
        if waits.get(queue.pk, 0) > most
    }


def _failure_rate(thresholds: Thresholds, now: datetime) -> dict[Queue, str]:
    endings = backlog.endings(thresholds, now - backlog.FAILURE_WINDOW, now)
    return {
        queue: f"{ended.failed:,} of {ended.total:,} items failed in 15 minutes, "
        f"above the threshold of {most}%."
        for queue, most in thresholds.items()
        if (ended := endings[queue.pk]).total >= FEWEST_ENDINGS and ended.failed_percent > most
    }


def _overdue(thresholds: Thresholds, now: datetime) -> dict[Queue, str]:
    cap = max(backlog.OVERDUE_CAP, *thresholds.values()) + 1
    counts = backlog.overdue(thresholds, now, cap)
    return {
        queue: f"{'At least ' if counts[queue.pk] == cap else ''}{_items(counts[queue.pk])} overdue."
        for queue, most in thresholds.items()
        if counts[queue.pk] > most
    }


def _no_worker(thresholds: Thresholds, now: datetime) -> dict[Queue, str]:
    if Worker.objects.alive(now).exists():
        return {}
    return {
        queue: f"{_items(queue.n_ready)} ready, and no worker is alive."
        for queue in thresholds
        if queue.n_ready and not queue.holds and queue.heads.keys() & {Lane.WORKER, Lane.ALONE}
    }


def _breaker(thresholds: Thresholds, now: datetime) -> dict[Queue, str]:
    return {
        queue: "The breaker holds the queue, because its triggers keep failing."
        for queue in thresholds
        if queue.breaker_opened_at
    }


def _items(count: int) -> str:
    return "1 item is" if count == 1 else f"{count:,} items are"


CONDITIONS: dict[str, Callable[[Thresholds, datetime], dict[Queue, str]]] = {
    AlertKind.READY: _ready,
    AlertKind.OLDEST_WAIT: _oldest_wait,
    AlertKind.FAILURE_RATE: _failure_rate,
    AlertKind.OVERDUE: _overdue,
    AlertKind.NO_WORKER: _no_worker,
    AlertKind.BREAKER: _breaker,
}
