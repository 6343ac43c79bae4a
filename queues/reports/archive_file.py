"""What goes into an archive: a line for each item, followed by lines with its attachments' bytes."""

import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import F
from pydantic_core import to_json

from queues.models import (
    Attachment,
    Attempt,
    Comment,
    Dependency,
    Item,
    JournalEntry,
    Priority,
    ProgressNote,
    State,
)
from queues.models.item import FINAL, AttemptFields
from queues.models.keys import format_key
from queues.portions import portions

Record = dict[str, Any]

BELONGINGS: tuple[Any, ...] = (Attempt, ProgressNote, JournalEntry, Comment, Attachment)
# Few enough to fit in memory when each is as large as an item can be.
AT_ONCE = 50
GZIP = 16 + zlib.MAX_WBITS


def fingerprints(item_ids: Sequence[int]) -> dict[int, list[object]]:
    """For each item, something that changes whenever its lines would."""
    rows = Item.objects.filter(id__among=item_ids).values_list(
        "id", "queue_id", "state", "version", "attempt", "failure_kind", "reviewer_id", "review_status"
    )
    prints: dict[int, list[object]] = {row[0]: list(row) for row in rows}
    for model in BELONGINGS:
        owned = model.objects.filter(item_id__among=prints).values_list("item_id", "id")
        for item_id, pk in sorted(owned):
            prints[item_id].append((model, pk))
    return prints


def compressed(item_ids: Sequence[int], now: datetime) -> Iterator[bytes]:
    """Items that are unfinished appear as they will be once canceled at `now`."""
    packer = zlib.compressobj(wbits=GZIP)
    for ids in portions(item_ids, AT_ONCE):
        for record in _records(ids, now):
            yield packer.compress(to_json(record) + b"\n")
    yield packer.flush()


def _records(ids: Sequence[int], now: datetime) -> Iterator[Record]:
    names = {"reviewer_name": F("reviewer__username"), "performer_name": F("performer__username")}
    items = Item.objects.filter(id__among=ids).annotate(
        queue_code=F("queue__code"), batch_id=F("group__uuid"), trigger_name=F("trigger__name"), **names
    )
    attempts = _by_item(Attempt.objects.annotate(**names), ids, lambda a: {**_run(a), "ending": a.ending})
    progress = _by_item(
        ProgressNote.objects, ids, lambda n: {"attempt": n.attempt, "at": n.at, "message": n.message}
    )
    history = _by_item(
        JournalEntry.objects,
        ids,
        lambda e: {"at": e.at, "actor": e.actor, "action": e.action, "details": e.details},
    )
    comments = _by_item(Comment.objects, ids, lambda c: {"at": c.at, "author": c.author, "text": c.text})
    attachments = _by_item(Attachment.objects, ids, lambda attachment: attachment)
    children = defaultdict(list)
    links = Dependency.objects.filter(parent_id__among=ids).order_by("id")
    for parent_id, child_id, nonce in links.values_list("parent_id", "child_id", "child__nonce"):
        children[parent_id].append(format_key(child_id, nonce))
    for item in items.order_by("id"):
        yield {
            **_item(item, now),
            "dependsOn": children[item.pk],
            "attempts": attempts[item.pk],
            "progress": progress[item.pk],
            "history": history[item.pk],
            "comments": comments[item.pk],
            "attachments": [_attachment(attachment) for attachment in attachments[item.pk]],
        }
        for attachment in attachments[item.pk]:
            for chunk in attachment.chunks():
                yield {"type": "bytes", "attachmentId": attachment.uuid, "base64": b64encode(chunk)}


def _by_item(rows: Any, ids: Sequence[int], describe: Callable[[Any], Any]) -> defaultdict[int, list[Any]]:
    found = defaultdict(list)
    for row in sorted(rows.filter(item_id__among=ids), key=lambda row: row.pk):
        found[row.item_id].append(describe(row))
    return found


def _item(item: Any, now: datetime) -> Record:
    stale = item.state not in FINAL
    return {
        "type": "item",
        "key": item.key,
        "uniqueKey": item.unique_key,
        "queue": item.queue_code,
        "batchId": item.batch_id,
        "line": item.line,
        "trigger": item.trigger_name,
        "reference": item.reference,
        "dedupKey": item.dedup_key,
        "priority": Priority(item.priority).label,
        "state": State.CANCELED if stale else item.state,
        "staleState": item.state if stale else None,
        "failureKind": item.failure_kind,
        "onChildFailure": item.on_child_failure,
        "created": item.created_at,
        "deferDate": item.defer_at,
        "dueDate": item.due_at,
        **_run(item),
        "ended": item.ended_at or now,
        "content": item.content,
        "result": item.result,
    }


def _run(run: AttemptFields) -> Record:
    return {
        "attempt": run.attempt,
        "started": run.started_at,
        "ended": run.ended_at,
        "error": run.error,
        "performer": vars(run)["performer_name"],
        "reviewer": vars(run)["reviewer_name"],
        "reviewStatus": run.review_status,
    }


def _attachment(attachment: Attachment) -> Record:
    return {
        "id": attachment.uuid,
        "name": attachment.name,
        "mediaType": attachment.media_type,
        "size": attachment.size,
        "attempt": attachment.attempt,
        "author": attachment.author,
        "at": attachment.at,
    }
