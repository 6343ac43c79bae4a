"""A group's items wait in chunks, outside all counts and lists, and enter the queue in steps."""

from collections.abc import Iterator, Sequence

from pydantic_core import from_json, to_json

from queues import codec, limits
from queues.engine import references, transitions
from queues.engine.insert import NewItem, insert_items
from queues.engine.ledger import Ledger
from queues.errors import WrongState
from queues.models import ItemGroup, Queue, ReservedReference, StagedChunk, State
from queues.models.fields import from_micros, to_micros

CHUNK_BYTES = 4 * limits.MIB


def duplicates(queue: Queue, items: Sequence[NewItem]) -> list[int]:
    """The positions of the items that a unique-reference queue refuses. Ask under the lock that stages."""
    if not queue.enforce_unique_reference:
        return []
    taken, refused = references.taken(queue, {new.reference for new in items if new.reference}), []
    for position, new in enumerate(items):
        if new.reference in taken:
            refused.append(position)
        elif new.reference:
            taken.add(new.reference)
    return refused


def stage(ledger: Ledger, group: ItemGroup, items: Sequence[NewItem]) -> None:
    group = ledger.group(group)
    if group.accepted_at or group.stopped_at:
        raise WrongState("The batch takes no more rows.")
    if not items:
        return
    queue = ledger.queue(group.queue_id)
    stored = codec.seal(_pack(items), encrypted=queue.encrypted)
    chunk = StagedChunk.objects.create(group=group, size=len(items), stored_items=stored)
    references.reserve(queue, (new.reference for new in items), chunk.pk)
    group.staged += len(items)


def enter_chunk(ledger: Ledger, group: ItemGroup) -> None:
    """Turn the next chunk of an accepted group into items."""
    chunk = _take_chunk(group)
    now, entries = ledger.now, []
    for number, new in enumerate(_unpack(codec.unseal(chunk.stored_items)), group.entered):
        run_at = new.defer_at if new.defer_at and new.defer_at > now else now
        if group.stopped_at:
            state = State.CANCELED
        elif group.trial_size is not None and number >= group.trial_size:
            state = State.HELD
        else:
            state = transitions.waiting_state(group, run_at, now)
        entries.append((new, state, run_at))
    insert_items(ledger, ledger.queue(group.queue_id), entries, group.pk)
    group.entered += chunk.size


def discard_chunk(group: ItemGroup) -> None:
    """Drop a chunk of a locked group that was never accepted."""
    _take_chunk(group)


def _take_chunk(group: ItemGroup) -> StagedChunk:
    chunk = StagedChunk.objects.get(pk=min(group.chunks.values_list("id", flat=True)))
    ReservedReference.objects.filter(chunk=chunk).delete()
    StagedChunk.objects.filter(pk=chunk.pk).only("id").delete()
    group.staged -= chunk.size
    return chunk


def _pack(items: Sequence[NewItem]) -> bytes:
    """A line of JSON with every item's fields, then their contents back to back."""
    fields = [
        (
            *(len(new.content), new.trigger_id, new.reference, int(new.priority), new.line),
            new.defer_at and to_micros(new.defer_at),
            new.due_at and to_micros(new.due_at),
        )
        for new in items
    ]
    return b"".join([to_json(fields), b"\n", *(new.content for new in items)])


def _unpack(packed: bytes) -> Iterator[NewItem]:
    start = packed.index(b"\n") + 1
    for size, trigger_id, reference, priority, line, defer_at, due_at in from_json(packed[:start]):
        yield NewItem(
            content=packed[start : start + size],
            trigger_id=trigger_id,
            reference=reference,
            priority=priority,
            line=line,
            defer_at=None if defer_at is None else from_micros(defer_at),
            due_at=None if due_at is None else from_micros(due_at),
        )
        start += size
