"""A queue of files to index: one item for a path, in which the latest action wins."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from django.utils.crypto import salted_hmac
from pydantic_core import to_json

from queues import limits
from queues.access import scope
from queues.access.actor import Actor
from queues.engine import dedup, locked
from queues.engine.add import CommitType, add_items, open_queue
from queues.engine.insert import NewItem
from queues.errors import NotFound
from queues.inputs.indexing import COOLDOWN_MS, Action, FileChange
from queues.models import Queue, Role, State
from queues.operations.items import delete_item
from queues.reports.indexing import STATUSES

AT_ONCE = 500


def add_changes(actor: Actor, queue: Queue, changes: Sequence[FileChange], cooldown_ms: int | None) -> None:
    """The cooldown is the one given, or else the queue's, or else a minute."""
    scope.require_role(actor, queue, *scope.MAY_ADD)
    for some in _without_repeats(changes):
        with locked(queue) as ledger:
            queue = open_queue(ledger, queue)
            cooldown = cooldown_ms or queue.cooldown_ms or COOLDOWN_MS
            items = [_item(queue, change, cooldown) for change in [*_displaced(queue, some), *some]]
            _, refused = add_items(ledger, queue, items, CommitType.ALL_OR_NOTHING)
            for error in refused.values():
                raise error


def remove_item(actor: Actor, queue: Queue, key: str) -> None:
    """Delete an item that the queue's indexing list shows."""
    scope.require_role(actor, queue, Role.OPERATOR)
    with suppress(NotFound):
        item = scope.find_item(actor, key, *scope.ANY_ROLE, payloads=False)
        if item.queue_id == queue.pk and item.state in STATUSES:
            delete_item(actor, key)
            return
    raise NotFound("Item not found")


def _without_repeats(changes: Sequence[FileChange]) -> Iterator[list[FileChange]]:
    """Short runs in which no path comes twice, so that each change meets the one before it as an item."""
    run: dict[str, FileChange] = {}
    for change in changes:
        if change.file_path in run or len(run) == AT_ONCE:
            yield list(run.values())
            run = {}
        run[change.file_path] = change
    yield list(run.values())


def _displaced(queue: Queue, changes: Sequence[FileChange]) -> list[FileChange]:
    """A new file at a path replaces the move that waits there. The moved file must not be forgotten."""
    holders = dedup.holders(queue, {_key(queue, change.file_path) for change in changes})
    waiting = [item.content for item in holders if item.state != State.ACTIVE]
    destinations = [content.get("dest_path") for content in waiting if content.get("action") == Action.MOVE]
    return [FileChange(path, Action.INDEX) for path in destinations if path and Path(path).exists()]


def _item(queue: Queue, change: FileChange, cooldown_ms: int) -> NewItem:
    named = not queue.encrypted and not queue.enforce_unique_reference
    return NewItem(
        content=to_json(change._asdict()),
        trigger_id=queue.trigger_id,
        reference=change.file_path[-limits.REFERENCE_CHARS :] if named else None,
        dedup_key=_key(queue, change.file_path),
        cooldown_ms=cooldown_ms,
    )


def _key(queue: Queue, path: str) -> str:
    """Keys and references are stored in the clear, and an encrypted queue's paths are its content."""
    return salted_hmac("watched path", path, algorithm="sha256").hexdigest() if queue.encrypted else path
