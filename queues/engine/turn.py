"""A turn is one transaction: record what has arrived, then claim as much as slots and limits allow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate, groupby
from math import ceil
from typing import NamedTuple

from queues.engine import delays, flows, progress, room, sql
from queues.engine.claim import Claim, Claimant, claim
from queues.engine.ledger import Ledger
from queues.engine.locks import locked
from queues.engine.settle import Report, settle
from queues.models import Lane, Queue
from queues.models.fields import EPOCH

# A turn looks at this many awake queues. The rest get the next turn, so the cost of one is bounded.
QUEUES_PER_TURN = 4

# The most that a worker's process will take from a queue, or None for as many as it has slots.
Most = Callable[[Queue], int | None]


class Outlook(NamedTuple):
    """The first few queues in line for a worker, as (id, priority), read without a lock."""

    awake: list[tuple[int, int]]

    @property
    def lowest_fair_priority(self) -> int:
        """Below it, a queue that this turn doesn't see may have a better right to the slots."""
        return self.awake[-1][1] if self.is_partial else 0

    @property
    def is_partial(self) -> bool:
        return len(self.awake) == QUEUES_PER_TURN


@dataclass(slots=True)
class Turn:
    claims: list[Claim] = field(default_factory=list)
    # The one claim must have its process to itself.
    alone: bool = False
    # There is work that this turn left for another.
    more: bool = False
    ledger: Ledger | None = None


def outlook() -> Outlook:
    rows = sql.run(
        f"""SELECT id, priority FROM {sql.QUEUE} WHERE wake_at <= {sql.clock()}
        ORDER BY priority DESC, n_active, last_claim_at NULLS FIRST LIMIT {QUEUES_PER_TURN}"""
    )
    return Outlook([(pk, priority) for pk, priority in rows])


def wakes_within(ms: int) -> bool:
    return bool(
        sql.run(f"SELECT 1 FROM {sql.QUEUE} WHERE wake_at <= {sql.clock()} + %s LIMIT 1", [ms * 1000])
    )


def take_turn(
    worker_id: int,
    reports: Sequence[Report],
    notes: Sequence[progress.Note] = (),
    *,
    free: int,
    idle: bool,
    most: Most = lambda queue: None,
    last: Ledger | None = None,
) -> Turn:
    """`free` and `idle` describe the worker's process once these reports are in.

    `last` is the ledger of its last turn.
    """
    ahead = outlook() if free else Outlook([])
    wanted = {pk for pk, _ in ahead.awake} | {r.queue_id for r in reports} | {n.queue_id for n in notes}
    if not wanted:
        return Turn()
    with locked(*wanted, turn=True) as ledger:
        if last:
            ledger.follow(last)
        progress.record(ledger, [note for note in notes if note.queue_id in ledger.queues])
        settle(ledger, [report for report in reports if report.queue_id in ledger.queues], by_triggers=True)
        flows.spread_news(ledger)
        for queue in ledger.queues.values():
            delays.release_due(ledger, queue)
        turn = _share_slots(ledger, Claimant(worker_id=worker_id), ahead, most, free=free, idle=idle)
    turn.ledger = ledger
    turn.more = ahead.is_partial or any(
        queue.wake_at and queue.wake_at <= ledger.now for queue in ledger.queues.values()
    )
    return turn


def _share_slots(
    ledger: Ledger, claimant: Claimant, ahead: Outlook, most: Most, *, free: int, idle: bool
) -> Turn:
    turn = Turn()
    queues = [queue for queue in ledger.queues.values() if queue.priority >= ahead.lowest_fair_priority]
    queues.sort(key=_neediest_first)
    left = {queue.pk: free if (count := most(queue)) is None else count for queue in queues}
    for _, alike in groupby(queues, key=lambda queue: queue.priority):
        equals = list(alike)
        for queue in equals:
            if free and _can_start(ledger, queue, Lane.ALONE) and _has_one_to_run_alone(queue):
                # Take nothing more until this process is empty, or a busy one would never get there.
                if not idle or turn.claims:
                    return turn
                if claims := claim(ledger, queue, Lane.ALONE, 1, claimant):
                    return Turn(claims, alone=True)
        while free and (equals := [queue for queue in equals if _can_start(ledger, queue, Lane.WORKER)]):
            # Each claim is a statement, so many equals are served a few at a time.
            served = sorted(equals, key=_neediest_first)[:QUEUES_PER_TURN]
            level = _even_level([queue.n_active for queue in served], free)
            for queue in served:
                share = max(min(level - queue.n_active, free), 0)
                claims = claim(ledger, queue, Lane.WORKER, min(share, left[queue.pk]), claimant)
                turn.claims += claims
                free -= len(claims)
                left[queue.pk] -= len(claims)
                if len(claims) < share:
                    equals.remove(queue)
    return turn


def _neediest_first(queue: Queue) -> tuple[int, int, datetime]:
    return -queue.priority, queue.n_active, queue.last_claim_at or EPOCH


def _even_level(running: list[int], free: int) -> int:
    """How many each queue runs once the free slots have gone to those with the fewest. `running` ascends."""
    return min(ceil((free + total) / count) for count, total in enumerate(accumulate(running), 1))


def _has_one_to_run_alone(queue: Queue) -> bool:
    """A head can outlive its lane's last item, and busy processes must not stand still for that."""
    if not sql.run(sql.NEXT_READY, [queue.pk, Lane.ALONE.value, *queue.heads[Lane.ALONE], 1]):
        del queue.heads[Lane.ALONE]
    return Lane.ALONE in queue.heads


def _can_start(ledger: Ledger, queue: Queue, lane: Lane) -> bool:
    return lane in queue.heads and room.next_start(queue, ledger.now) == ledger.now
