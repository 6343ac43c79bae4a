"""Deduplication keys, and the follow-ups that wait behind a running item under a cooldown."""

import hashlib
from collections.abc import Collection

from django.db.models import QuerySet

from queues.engine import transitions
from queues.engine.ledger import Ledger
from queues.models import Item, Queue, State
from queues.models.fields import NEVER
from queues.models.item import FINAL, UNFINISHED


def digest(key: str) -> int:
    """What the index holds: a key can be a path too long for one."""
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


def holders(queue: Queue | int, keys: Collection[str]) -> QuerySet[Item]:
    """The unfinished items with these keys."""
    queue_id = queue if isinstance(queue, int) else queue.pk
    # The queue is compared here, so that no plan walks its backlog.
    alike = Item.objects.filter(dedup_digest__among=[digest(key) for key in keys], state__in=UNFINISHED)
    rows = alike.values_list("id", "queue_id", "dedup_key")
    return Item.objects.filter(
        id__among=[pk for pk, its_queue, key in rows if its_queue == queue_id and key in keys]
    )


def release_follow_ups(ledger: Ledger, changed_ids: Collection[int]) -> None:
    changed = Item.objects.filter(id__among=changed_ids).values_list("queue_id", "dedup_key", "state")
    ended = [(queue_id, key) for queue_id, key, state in changed if key is not None and state in FINAL]
    for queue_id in {queue_id for queue_id, _ in ended}:
        items = ledger.load(holders(queue_id, {key for q, key in ended if q == queue_id}))
        still_ahead = {item.dedup_key for item in items if item.run_at != NEVER}
        _let_go(ledger, [item for item in items if item.dedup_key not in still_ahead])


def release_key(ledger: Ledger, queue: Queue, key: str) -> int:
    """Free the key for a new item. Its holders stay, without it."""
    items = ledger.load(holders(queue, {key}))
    for item in items:
        item.dedup_key = item.dedup_digest = None
    _let_go(ledger, items)
    return len(items)


def _let_go(ledger: Ledger, items: list[Item]) -> None:
    for item in items:
        if item.run_at == NEVER:
            item.run_at = max(item.defer_at or ledger.now, ledger.now)
            if item.state != State.BLOCKED:
                transitions.requeue(ledger, item, item.run_at)
    ledger.save(items)
