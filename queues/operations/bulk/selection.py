"""Fixing a bulk action's selection: which items, at which attempt and in which state."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from django.db import transaction

from queues import codec
from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.inputs.item_filter import ItemFilter
from queues.models import BulkAction, BulkChunk, BulkStatus, Item, Role
from queues.models.keys import parse_key
from queues.operations.bulk.kind import BulkKind, find_kind
from queues.portions import portions
from queues.reports.item_matches import Matches

# A step writes a journal entry for each item too, so it takes fewer than the engine's own steps.
CHUNK = 1000
MOVED_ON = "They changed after they were selected"
NO_ROLE = "Your role doesn't allow it"


class Found(NamedTuple):
    id: int
    attempt: int
    state: str
    queue_id: int
    nonce: int


class Rights:
    """Where an actor may do what."""

    def __init__(self, actor: Actor) -> None:
        self.queue_ids = cache(lambda role: set(scope.queues(actor, role).values_list("id", flat=True)))

    def refusal(self, kind: BulkKind, queue_id: int, state: str) -> str | None:
        if state not in kind.states:
            return f"They are {state}"
        return None if queue_id in self.queue_ids(kind.role_for(state)) else NO_ROLE

    def anywhere(self, kind: BulkKind) -> bool:
        return any(self.queue_ids(kind.role_for(state)) for state in kind.states)


def select_keys(actor: Actor, action: BulkAction, keys: Sequence[str]) -> None:
    named = {key: parse_key(key) for key in keys}
    rows = {row.id: row for row in _read([parts.item_id for parts in named.values() if parts])}
    rights = Rights(actor)
    visible, outdated = rights.queue_ids(Role.VIEWER), set()
    for key, parts in named.items():
        row = rows.get(parts.item_id) if parts else None
        if not parts or not row or row.nonce != parts.nonce or row.queue_id not in visible:
            raise NotFound(f"There is no item “{key}”.")
        if parts.attempt not in (0, row.attempt):
            outdated.add(row.id)
    action.left_out = {MOVED_ON: len(outdated)} if outdated else {}
    current = [row for row in rows.values() if row.id not in outdated]
    _include(action, current, rights)
    _close(action)


def select_matches(actor: Actor, action: BulkAction, seconds: float) -> None:
    """Go on from the action's cursor, until the scan ends or the time is spent."""
    started, rights = time.monotonic(), Rights(actor)
    matches = Matches(actor, ItemFilter(**codec.decode(action.stored_filter)))
    cursor = action.cursor
    for step in matches.scan(cursor, CHUNK):
        found = _read(step.ids)
        # Checked again after reading, so that the state that is kept is one that matched.
        still = set(matches.check(step.ids))
        found = [row for row in found if row.id in still]
        with transaction.atomic():
            stored = BulkAction.objects.select_for_update().filter(pk=action.pk).first()
            if stored is None or (stored.status, stored.cursor) != (BulkStatus.SELECTING, cursor):
                return
            cursor = stored.cursor = step.cursor
            _include(stored, found, rights)
            if cursor is None:
                _close(stored)
            else:
                stored.save()
        if time.monotonic() - started > seconds:
            return


def tallied(counts: dict[str, int], more: Iterable[str]) -> dict[str, int]:
    return dict(Counter(counts) + Counter(more))


def _read(ids: Collection[int]) -> list[Found]:
    rows = Item.objects.filter(id__among=ids).values_list(*Found._fields)
    return sorted(map(Found._make, rows), reverse=True)


def _include(action: BulkAction, rows: Sequence[Found], rights: Rights) -> None:
    kind = find_kind(action.kind)
    refusals = [rights.refusal(kind, row.queue_id, row.state) for row in rows]
    taken = [row for row, refusal in zip(rows, refusals, strict=True) if not refusal]
    action.left_out = tallied(action.left_out, filter(None, refusals))
    action.by_state = tallied(action.by_state, (row.state for row in taken))
    action.queue_ids = sorted({*action.queue_ids, *(row.queue_id for row in taken)})
    action.total += len(taken)
    BulkChunk.objects.bulk_create(
        BulkChunk(action=action, seen=[row[:3] for row in some]) for some in portions(taken, CHUNK)
    )


def _close(action: BulkAction) -> None:
    action.status = BulkStatus.RUNNING if action.confirmed_at else BulkStatus.UNCONFIRMED
    action.save()
