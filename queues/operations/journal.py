"""The permanent record of who did what. Write it in the transaction that does the thing."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from pydantic_core import to_jsonable_python

from queues import codec
from queues.access.actor import Actor
from queues.engine import Ledger, sql
from queues.models import Folder, Item, JournalEntry, Queue

# The entries whose details quote an item's content or files.
QUOTING = ("item.edited", "item.corrected", "item.detached")


def record(
    actor: Actor,
    action: str,
    subject: object,
    *,
    queue: Queue | None = None,
    folder: Folder | None = None,
    **details: Any,
) -> None:
    """`action` reads `noun.verbed`. It is seen where its subject is, or in `queue` or `folder`."""
    queue = queue or (subject if isinstance(subject, Queue) else getattr(subject, "queue", None))
    folder = folder or (subject if isinstance(subject, Folder) else getattr(subject, "folder", None))
    _entry(actor, action, subject, queue, folder, details).save()


def record_loaded(
    actor: Actor,
    action: str,
    ledger: Ledger,
    items: Sequence[Item],
    details: Mapping[int, dict[str, Any]] | None = None,
) -> None:
    """An entry in the history of each item. `details` are by item id."""
    by_id = details or {}
    sql.insert_models(
        [_entry(actor, action, i, ledger.queue(i.queue_id), None, by_id.get(i.pk)) for i in items]
    )


def forget_content(entries: QuerySet[JournalEntry]) -> None:
    """For items that are removed for good. Who did what, and when, stays."""
    entries.filter(action__in=QUOTING).update(stored_details=None)


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """`before` and `after`, with only what differs."""
    names = [name for name in {**before, **after} if _as_json(before.get(name)) != _as_json(after.get(name))]
    return {"before": {n: before.get(n) for n in names}, "after": {n: after.get(n) for n in names}}


def _as_json(value: Any) -> str:
    """In Python 1 equals true, and in JSON it doesn't."""
    return json.dumps(to_jsonable_python(value), sort_keys=True)


def _entry(
    actor: Actor, action: str, subject: object, queue: Queue | None, folder: Folder | None, details: Any
) -> JournalEntry:
    is_item = isinstance(subject, Item)
    return JournalEntry(
        user=actor.user,
        actor=actor.name,
        action=action,
        subject=str(subject)[:255],
        queue=queue,
        folder=None if is_item else folder,
        item_id=subject.pk if isinstance(subject, Item) else None,
        stored_details=codec.encode(details, encrypted=bool(queue and queue.encrypted)) if details else None,
    )
