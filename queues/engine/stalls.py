"""An attempt stalls when its worker falls silent or its performer's lease runs out."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction

from queues.engine import clock, sql
from queues.engine.ledger import STEP
from queues.engine.locks import locked
from queues.engine.settle import Report, settle
from queues.models import Item, Pulse, Queue, State
from queues.models.fields import EPOCH, from_micros, to_micros
from queues.triggers.outcome import Ending, Outcome

SHORTEST_INTERVAL_MS = 3000
SILENT = Outcome(ending=Ending.STALLED, message="The worker stopped sending heartbeats.")
EXPIRED = Outcome(ending=Ending.STALLED, message="The performer's lease ran out.")
UNSEEN = Outcome(ending=Ending.GIVEN_BACK, message="The worker lost its connection before it could start.")


def beat() -> Pulse:
    """Show that upkeep runs, and keep the silences that could have been an outage."""
    with transaction.atomic():
        while not (rows := sql.lock(Pulse, [1])):
            Pulse.objects.get_or_create(pk=1, defaults={"beat_at": EPOCH})
        [pulse] = rows
        now = clock.now()
        gap = to_micros(now) - to_micros(pulse.beat_at)
        pulse.gaps = [[end, length] for end, length in pulse.gaps if length > gap] + [[to_micros(now), gap]]
        pulse.beat_at = now
        pulse.save()
    return pulse


def recover(pulse: Pulse) -> None:
    for queue in Queue.objects.filter(n_active__gt=0, stall_enabled=True):
        if _stalled(queue, pulse, pulse.beat_at):
            with locked(queue) as ledger:
                # The pulse's time, not the lock's: waiting for a lock is no one's silence.
                reports = _stalled(ledger.queue(queue), pulse, pulse.beat_at)
                settle(ledger, reports[:STEP], by_triggers=False)


def give_back_unseen(worker_id: int, in_hand: Collection[int]) -> None:
    """A turn can commit and lose its reply. Its claims would stay active for as long as the worker lives."""
    for queue in Queue.objects.filter(n_active__gt=0):
        with locked(queue) as ledger:
            mine = Item.objects.filter(queue=queue, state=State.ACTIVE, worker_id=worker_id)
            unseen = [(pk, attempt) for pk, attempt in mine.values_list("id", "attempt") if pk not in in_hand]
            settle(
                ledger, [Report(pk, attempt, queue.pk, UNSEEN) for pk, attempt in unseen], by_triggers=False
            )


def _stalled(queue: Queue, pulse: Pulse, now: datetime) -> list[Report]:
    interval_ms = max(queue.stall_interval_ms, SHORTEST_INTERVAL_MS)
    # Nobody could send a heartbeat during an outage, so silence counts from its end.
    outage_end = from_micros(
        max((end for end, length in pulse.gaps if length > interval_ms * 600), default=0)
    )
    active = Item.objects.filter(queue=queue, state=State.ACTIVE)
    reports = []
    for pk, attempt, started_at, lease_until, heartbeat_at in active.values_list(
        "id", "attempt", "started_at", "lease_until", "worker__heartbeat_at"
    ):
        if lease_until:
            if lease_until < now and (
                lease_until > outage_end or clock.elapsed_ms(outage_end, now) > interval_ms
            ):
                reports.append(Report(pk, attempt, queue.pk, EXPIRED))
        elif started_at and clock.elapsed_ms(started_at, now) >= queue.grace_period_ms:
            silent_since = max(heartbeat_at or started_at, started_at, outage_end)
            if clock.elapsed_ms(silent_since, now) > interval_ms:
                reports.append(Report(pk, attempt, queue.pk, SILENT))
    return reports
