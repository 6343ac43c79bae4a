"""The one question that every targeted operation asks inside its own transaction.

Would an unfinished item outside the selection wait forever, lose a result that it needs, or see a
child run again after it has moved on?
"""

from collections.abc import Collection
from enum import Enum, auto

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
    return {harmed for _, harmed in _harm(selection, change)}


def safe_part(item_ids: Collection[int], change: Change) -> set[int]:
    """For background duties, which skip what they may not touch."""
    safe = set(item_ids)
    while unsafe := {child for child, _ in _harm(Item.objects.filter(id__among=safe), change)}:
        # Leaving an item out can make its own children unsafe, so those go at once too.
        safe -= unsafe if change is Change.RETRY else _with_descendants(unsafe, safe)
    return safe


def dependents(selection: QuerySet[Item], change: Change) -> list[int]:
    """What must be canceled too, for the change to be safe."""
    harmed = stranded(selection, change)
    if not harmed:
        return []
    return flows.ancestors(
        harmed, "p.state NOT IN ('completed', 'canceled') AND p.on_child_failure != 'ignore'"
    )


def _harm(selection: QuerySet[Item], change: Change) -> list[tuple[int, int]]:
    """Pairs of a selected item and an item that changing it would harm."""
    links = Dependency.objects.filter(child__in=selection.filter(watched=True).values("id")).values_list(
        "child_id", "child__state", "parent_id", "parent__state", "parent__on_child_failure"
    )
    if change is not Change.RETRY:
        links = links.filter(~Exists(selection.filter(pk=OuterRef("parent_id"))))
    harm: list[tuple[int, int]] = []
    through_failed: list[tuple[int, int]] = []
    for child_id, child_state, parent_id, parent_state, policy in links:
        if parent_state in (State.COMPLETED, State.CANCELED):
            continue
        if change is Change.RETRY:
            if parent_state not in (State.BLOCKED, State.FAILED):
                harm.append((child_id, parent_id))
        elif change is Change.REMOVE:
            # A failed parent counts: it needs its children if someone retries it.
            harm.append((child_id, parent_id))
        elif _needs(change, child_state, policy):
            (harm if parent_state in UNFINISHED else through_failed).append((child_id, parent_id))
    # A failed parent could no longer be retried, which strands whoever waits for it.
    waiting = {
        parent_id: _waiting_above(parent_id, selection) for parent_id in {p for _, p in through_failed}
    }
    return harm + [
        (child_id, above) for child_id, parent_id in through_failed for above in waiting[parent_id]
    ]


def _needs(change: Change, child_state: str, policy: str | None) -> bool:
    if child_state == State.COMPLETED:
        return change is Change.CANCEL
    return policy != OnChildFailure.IGNORE


def _waiting_above(failed_id: int, selection: QuerySet[Item]) -> list[int]:
    chain = flows.ancestors([failed_id], "p.state = 'failed' AND p.on_child_failure != 'ignore'")
    links = Dependency.objects.filter(
        ~Exists(selection.filter(pk=OuterRef("parent_id"))), child_id__among=chain
    )
    parents = links.values_list("parent_id", "parent__state", "parent__on_child_failure")
    return [pk for pk, state, policy in parents if state in UNFINISHED and policy != OnChildFailure.IGNORE]


def _with_descendants(item_ids: set[int], within: set[int]) -> set[int]:
    links = Dependency.objects.filter(parent_id__among=within).values_list(
        "parent_id", "child_id", "parent__state"
    )
    children: dict[int, list[int]] = {}
    for parent_id, child_id, state in links:
        if state in UNFINISHED and child_id in within:
            children.setdefault(parent_id, []).append(child_id)
    found, unvisited = set(item_ids), list(item_ids)
    while unvisited:
        fresh = set(children.get(unvisited.pop(), ())) - found
        found |= fresh
        unvisited += fresh
    return found
