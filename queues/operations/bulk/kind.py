"""What a kind of bulk action declares. Subclass `BulkKind` in a module of the package `kinds`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from queues.access.actor import Actor
from queues.engine import Ledger, guard
from queues.errors import Invalid
from queues.inputs.base import Input
from queues.models import BulkAction, Item, Queue, ReviewStatus, Role
from queues.operations import journal
from queues.operations.bulk import kinds
from queues.upkeep.duties import discover

WOULD_BREAK_FLOW = "Other items depend on them"

_declared: dict[str, "BulkKind"] = {}


@dataclass
class Step:
    """Some of the selection, loaded under the lock. The frame has checked their states and the role."""

    actor: Actor
    ledger: Ledger
    items: list[Item]
    parameters: Any
    # As earlier steps left it. The frame saves it.
    action: BulkAction
    skipped: dict[int, str] = field(default_factory=dict)

    def keep(self, ids: Collection[int], reason: str) -> None:
        """Go on with these items only. The reason for the others is a sentence with no full stop."""
        kept = set(ids)
        self.skipped |= {item.pk: reason for item in self.items if item.pk not in kept}
        self.items = [item for item in self.items if item.pk in kept]

    def keep_safe(self, change: guard.Change) -> None:
        self.keep(guard.safe_part([item.pk for item in self.items], change), WOULD_BREAK_FLOW)

    def keep_open_reviews(self) -> None:
        still_open = [item.pk for item in self.items if item.review_status != ReviewStatus.VERIFIED]
        self.keep(still_open, "Their review is closed")

    def by_queue(self) -> list[tuple[Queue, list[Item]]]:
        grouped = defaultdict(list)
        for item in self.items:
            grouped[item.queue_id].append(item)
        return [(self.ledger.queue(queue_id), items) for queue_id, items in grouped.items()]

    def record(self, action: str, details: Mapping[int, dict[str, Any]] | None = None) -> None:
        """An entry in each remaining item's history. `details` are by item id."""
        journal.record_loaded(self.actor, action, self.ledger, self.items, details)


class BulkKind:
    name: ClassVar[str]
    # As on a button, and as in "Deleted 12 items".
    label: ClassVar[str]
    past: ClassVar[str]
    # One sentence for the confirmation.
    effect: ClassVar[str] = ""
    dangerous: ClassVar[bool] = False
    # Whether the Items page offers it, and how far to the left.
    offered: ClassVar[bool] = True
    position: ClassVar[int] = 50
    states: ClassVar[Collection[str]]
    role: ClassVar[Role] = Role.OPERATOR
    parameters: ClassVar[type[Input]] = Input
    payloads: ClassVar[Sequence[str]] = ()
    # Children are older than their parents: a retry takes them first, a removal last.
    oldest_first: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            _declared[cls.name] = cls()

    def role_for(self, state: str) -> Role:
        return self.role

    def check(self, actor: Actor, parameters: Any, queues: Sequence[Queue]) -> None:
        """Refuse the confirmation by raising. `queues` are those of the selection."""

    def other_queues(self, actor: Actor, parameters: Any) -> Iterable[Queue | int]:
        """What each step must lock besides the items' queues."""
        return ()

    def apply(self, step: Step) -> None:
        """Change `step.items`, first leaving out with `keep` what can't be. A refusal ends the action."""
        raise NotImplementedError


@cache
def all_kinds() -> dict[str, BulkKind]:
    discover(kinds)
    return _declared


def find_kind(name: str) -> BulkKind:
    if name not in all_kinds():
        raise Invalid(f"The kind must be one of {', '.join(sorted(all_kinds()))}.", field="kind")
    return all_kinds()[name]
