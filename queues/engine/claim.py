"""Claiming: ready items become active, within the queue's holds and limits."""

from collections import Counter
from dataclasses import dataclass
from operator import itemgetter
from uuid import UUID

from queues.engine import breaker, clock, room, sql
from queues.engine.ledger import Ledger
from queues.engine.place import Place
from queues.models import Item, Lane, Queue, State
from queues.models.fields import to_micros

BY_RANK_THEN_ID = itemgetter(1, 0)


@dataclass(slots=True, frozen=True, kw_only=True)
class Claimant:
    worker_id: int | None = None
    performer_id: UUID | None = None
    lease_ms: int | None = None


@dataclass(slots=True)
class Claim:
    item_id: int
    attempt: int
    queue_id: int
    nonce: int
    revision: int
    trigger_id: int
    group_uuid: str | None
    reference: str | None
    has_children: bool
    stored_content: bytes


def claim(
    ledger: Ledger, queue: Queue, lane: Lane, wanted: int, claimant: Claimant, only: Item | None = None
) -> list[Claim]:
    """`only` is a ready item of this lane, to take out of turn."""
    count = room.room(queue, ledger.now, wanted) if lane in queue.heads else 0
    if queue.breaker_opened_at and lane == Lane.PERFORMER:
        count = 0
    rows = _take(ledger, queue, lane.value, count, claimant, only) if count else []
    if not rows:
        return []
    ledger.lock_groups({row[5] for row in rows})
    uuids: dict[int | None, str | None] = {None: None}
    for (group_id, priority), alike in Counter((row[5], row[7]) for row in rows).items():
        group = ledger.group(group_id) if group_id else None
        if group and (group.stopped_at or group.holding):
            _turn_back(ledger, [row[0] for row in rows if (row[5], row[7]) == (group_id, priority)], group_id)
            continue
        if group:
            uuids[group_id] = str(group.uuid)
            group.started_at = group.started_at or ledger.now
        ready = Place(queue.pk, group_id, "ready", priority)
        ledger.count(ready, ready._replace(state="active"), alike, rows[0][0])
    claims = [
        Claim(
            pk, attempt, queue.id, nonce, revision, trigger, uuids[group_id], reference, bool(policy), content
        )
        for pk, _, nonce, attempt, revision, group_id, trigger, _, reference, policy, content in rows
        if group_id in uuids
    ]
    if claims:
        room.spend(queue, ledger.now, len(claims))
    return claims


def _take(
    ledger: Ledger, queue: Queue, lane: str, count: int, claimant: Claimant, only: Item | None
) -> list[sql.Row]:
    lease_until = claimant.lease_ms and to_micros(clock.later(ledger.now, claimant.lease_ms))
    performer = claimant.performer_id and claimant.performer_id.hex
    values = (to_micros(ledger.now), claimant.worker_id, performer, claimant.lease_ms, lease_until)
    if only:
        # The head stays where it is: the items ahead of this one still wait.
        return sql.claim(queue.pk, lane, [only.rank, only.pk], 1, values)
    cursor = breaker.PROBE if queue.breaker_opened_at else lane
    start = queue.heads.get(cursor, queue.heads[lane])
    rows = sorted(sql.claim(queue.pk, lane, start, count, values), key=BY_RANK_THEN_ID)
    if len(rows) == count:
        queue.heads[cursor] = [rows[-1][1], rows[-1][0] + 1]
    else:
        # A probe that found nothing further on starts over. Anything else has emptied the lane.
        del queue.heads[cursor if cursor in queue.heads else lane]
    return rows


def _turn_back(ledger: Ledger, ids: list[int], group_id: int) -> None:
    """These items had yet to catch up with their group's flag. They do so now, and never start."""
    items = Item.objects.filter(id__among=ids)
    items.update(
        state=State.READY, started_at=None, worker=None, performer=None, lease_ms=None, lease_until=None
    )
    if ledger.group(group_id).stopped_at:
        ledger.move(items, state=State.CANCELED, ended_at=ledger.now)
    else:
        ledger.move(items, state=State.HELD)
