"""The one question that every targeted operation asks inside its own transaction.

Would an unfinished item outside the selection wait forever, lose a result that it needs, or see a
child run again after it has moved on?
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from queues.engine import flows
from queues.errors import FlowUnsafe
from queues.models import Dependency, Item, OnChildFailure, State
from queues.models.item import UNFINISHED


class Change(Enum):
    CANCEL = auto()
    # The items will never run again: a stop, or a verdict that closes a failure.
    GIVE_UP = auto()
    # The rows leave the database.
    REMOVE = auto()
    RETRY = auto()


class WouldStrand(FlowUnsafe):
    """Carries ids only. Operations name the items that the caller may see."""

    def __init__(self, item_ids: Collection[int]) -> None:
        super().__init__("Other items depend on this.")
        self.item_ids = sorted(item_ids)


def require_safe(selection: QuerySet[Item], change: Change) -> None:
    if harmed := stranded(selection, change):
        raise WouldStrand(harmed)


def stranded(selection: QuerySet[Item], change: Change) -> set[int]:
    """The items that the change would harm."""
    return _harm(selection, change).harmed


def safe_part(item_ids: Collection[int], change: Change) -> set[int]:
    """For background duties, which skip what they may not touch."""
    safe = set(item_ids)
    while unsafe := _harm(Item.objects.filter(id__among=safe), change).unsafe:
        # Leaving an item out can make its own children unsafe, so those go at once too.
        safe -= unsafe if change is Change.RETRY else _with_needed_children(unsafe, safe, change)
    return safe


def dependents(selection: QuerySet[Item], change: Change) -> list[int]:
    """What must be canceled too, for the change to be safe."""
    harmed = stranded(selection, change)
    if not harmed:
        return []
    return flows.ancestors(
        harmed, "p.state NOT IN ('completed', 'canceled') AND p.on_child_failure != 'ignore'"
    )


class _Harm(NamedTuple):
    # The selected items that may not be changed, and the items that changing them would harm.
    unsafe: set[int]
    harmed: set[int]


def _harm(selection: QuerySet[Item], change: Change) -> _Harm:
    links = Dependency.objects.filter(child__in=selection.filter(watched=True).values("id"))
    if change is not Change.RETRY:
        links = links.filter(~Exists(selection.filter(pk=OuterRef("parent_id"))))
    harm, through_failed = _Harm(set(), set()), []
    for child_id, parent_id, parent_state in _needed(links, change):
        # Removal takes the row from a failed parent too, which needs it if someone retries.
        if parent_state == State.FAILED and change is not Change.REMOVE:
            through_failed.append((child_id, parent_id))
        else:
            harm.unsafe.add(child_id)
            harm.harmed.add(parent_id)
    if through_failed:
        above = _waiting_above({parent_id for _, parent_id in through_failed}, selection)
        harm.unsafe.update(child_id for child_id, parent_id in through_failed if parent_id in above.unsafe)
        harm.harmed.update(above.harmed)
    return harm


def _needed(links: QuerySet[Dependency], change: Change) -> list[tuple[int, int, str]]:
    """Child, parent and the parent's state, wherever this change to the child matters to the parent."""
    rows = links.values_list(
        "child_id", "parent_id", "parent__state", "child__state", "parent__on_child_failure"
    )
    return [row[:3] for row in rows if _matters(change, *row[2:])]


def _matters(change: Change, parent_state: str, child_state: str, policy: str | None) -> bool:
    if parent_state in (State.COMPLETED, State.CANCELED):
        return False
    if change is Change.RETRY:
        return parent_state not in (State.BLOCKED, State.FAILED)
    if change is Change.REMOVE:
        return True
    if child_state == State.COMPLETED:
        return change is Change.CANCEL
    return policy != OnChildFailure.IGNORE


def _waiting_above(failed_ids: set[int], selection: QuerySet[Item]) -> _Harm:
    """These failed parents could no longer be retried, which strands whoever waits above them."""
    chain = flows.ancestors(failed_ids, "p.state = 'failed' AND p.on_child_failure != 'ignore'")
    links = Dependency.objects.filter(child_id__among=chain)
    outside = links.filter(~Exists(selection.filter(pk=OuterRef("parent_id"))))
    waits = [link for link in _needed(outside, Change.GIVE_UP) if link[2] in UNFINISHED]
    if not waits:
        return _Harm(set(), set())
    awaited = _downward({child_id for child_id, _, _ in waits}, _needed(links, Change.GIVE_UP))
    return _Harm(awaited, {parent_id for _, parent_id, _ in waits})


def _with_needed_children(item_ids: set[int], within: set[int], change: Change) -> set[int]:
    links = _needed(Dependency.objects.filter(parent_id__among=within), change)
    return _downward(item_ids, (link for link in links if link[0] in within))


def _downward(item_ids: set[int], links: Iterable[tuple[int, int, str]]) -> set[int]:
    children = defaultdict(set)
    for child_id, parent_id, _ in links:
        children[parent_id].add(child_id)
    found, unvisited = set(item_ids), list(item_ids)
    while unvisited:
        fresh = children[unvisited.pop()] - found
        found |= fresh
        unvisited += fresh
    return found
