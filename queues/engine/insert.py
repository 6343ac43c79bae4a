"""New items become rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from random import getrandbits

from queues import codec
from queues.engine import dedup, sql
from queues.engine.ledger import Ledger
from queues.engine.place import Place
from queues.models import Item, Lane, OnChildFailure, Priority, Queue
from queues.models.fields import to_micros
from queues.models.item import rank_of
from queues.models.keys import KeyParts

COLUMNS = (
    *("id", "nonce", "queue_id", "group_id", "trigger_id", "state", "lane", "priority", "rank"),
    *("created_at", "run_at", "defer_at", "due_at", "line", "reference"),
    *("dedup_key", "dedup_digest", "on_child_failure", "stored_content"),
)


@dataclass(slots=True, kw_only=True)
class NewItem:
    """An item that has passed its input rules. `content` is JSON. With no trigger it is a performer's."""

    content: bytes
    trigger_id: int | None = None
    reference: str | None = None
    priority: int = Priority.NORMAL.value
    defer_at: datetime | None = None
    due_at: datetime | None = None
    line: int | None = None
    dedup_key: str | None = None
    # In place of the queue's.
    cooldown_ms: int | None = None
    child_ids: Sequence[int] = ()
    on_child_failure: str = OnChildFailure.WAIT.value


def insert_items(
    ledger: Ledger,
    queue: Queue,
    entries: Sequence[tuple[NewItem, str, datetime]],
    group_id: int | None = None,
) -> list[KeyParts]:
    """Each entry is an item, its first state and the time from which it may run."""
    if not entries:
        return []
    now, created_at = ledger.now, to_micros(ledger.now)
    worker, performer = Lane.WORKER.value, Lane.PERFORMER.value
    undated = {priority: rank_of(priority, None) for priority in Priority.values}
    rows, keys = [], []
    places: Counter[tuple[str, int]] = Counter()
    firsts: dict[tuple[str, str, int, datetime], int] = {}
    for item_id, (new, state, run_at) in zip(sql.next_item_ids(len(entries)), entries, strict=True):
        nonce, state, priority = getrandbits(48), str(state), int(new.priority)
        lane = performer if new.trigger_id is None else worker
        rank = rank_of(priority, new.due_at) if new.due_at else undated[priority]
        rows.append(
            (
                *(
                    item_id,
                    nonce,
                    queue.pk,
                    group_id,
                    new.trigger_id,
                    state,
                    lane,
                    priority,
                    rank,
                    created_at,
                ),
                created_at if run_at is now else to_micros(run_at),
                new.defer_at and to_micros(new.defer_at),
                new.due_at and to_micros(new.due_at),
                new.line,
                new.reference or None,
                new.dedup_key,
                None if new.dedup_key is None else dedup.digest(new.dedup_key),
                str(new.on_child_failure) if new.child_ids else None,
                codec.seal(new.content, encrypted=queue.encrypted),
            )
        )
        keys.append(KeyParts(item_id, nonce, 0))
        places[state, priority] += 1
        firsts.setdefault((state, lane, rank, run_at), item_id)
    sql.insert(Item, COLUMNS, rows)
    for (state, priority), count in places.items():
        ledger.count(None, Place(queue.pk, group_id, state, priority), count, keys[0].item_id)
    for (state, lane, rank, run_at), item_id in firsts.items():
        ledger.position(Place(queue.pk, group_id, state), item_id, lane, rank, run_at)
    return keys
