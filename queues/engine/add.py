"""Adding items: commit types, unique references, deduplication, cooldown and dependencies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from queues import codec
from queues.engine import clock, dedup, flows, references, sql, transitions
from queues.engine.insert import NewItem, insert_items
from queues.engine.ledger import Ledger
from queues.errors import FlowUnsafe, NotFound, QueueControlError, WrongState
from queues.models import Dependency, Item, OnChildFailure, Queue, ReviewStatus, State
from queues.models.fields import NEVER
from queues.models.keys import format_key


class CommitType(StrEnum):
    ALL_OR_NOTHING = "AllOrNothing"
    STOP_ON_FIRST_FAILURE = "StopOnFirstFailure"
    PROCESS_ALL_INDEPENDENTLY = "ProcessAllIndependently"


@dataclass(slots=True, frozen=True)
class Added:
    item_id: int
    key: str
    # False when a deduplication key led to an item that was there already.
    created: bool


def add_items(
    ledger: Ledger, queue: Queue, entries: Sequence[NewItem | QueueControlError], commit: CommitType
) -> tuple[dict[int, Added], dict[int, QueueControlError]]:
    """What was added and what was refused, by index. An entry that is an error was refused earlier.

    The ledger must hold the queues of all children.
    """
    queue = open_queue(ledger, queue)
    addition = _Addition(ledger, queue, [entry for entry in entries if isinstance(entry, NewItem)])
    refused = {}
    for index, entry in enumerate(entries):
        if error := addition.plan(index, entry) if isinstance(entry, NewItem) else entry:
            refused[index] = error
            if commit == CommitType.STOP_ON_FIRST_FAILURE:
                break
    if refused and commit == CommitType.ALL_OR_NOTHING:
        return {}, refused
    return addition.write(), refused


def open_queue(ledger: Ledger, queue: Queue | int) -> Queue:
    locked = ledger.queue(queue)
    if locked.deleted_at:
        raise NotFound("The queue has been deleted.")
    return locked


class _Addition:
    """Decides about every entry first, and writes afterwards."""

    def __init__(self, ledger: Ledger, queue: Queue, items: list[NewItem]) -> None:
        self.ledger, self.queue = ledger, queue
        self.taken = references.taken(queue, {new.reference for new in items if new.reference})
        self.children: dict[int, Item] = {}
        if child_ids := {pk for new in items for pk in new.child_ids}:
            self.children = {
                child.pk: child for child in ledger.load(Item.objects.filter(id__among=child_ids))
            }
        self.holders: dict[str | None, Item] = {}
        if keys := {new.dedup_key for new in items if new.dedup_key is not None}:
            newest_last = sorted(ledger.load(dedup.holders(queue, keys)), key=lambda item: item.pk)
            self.holders = {item.dedup_key: item for item in newest_last}
        self.fresh: dict[int, NewItem] = {}
        self.fresh_by_key: dict[str, int] = {}
        self.repeats: dict[int, int] = {}
        self.existing: dict[int, tuple[Item, NewItem]] = {}

    def plan(self, index: int, new: NewItem) -> QueueControlError | None:
        if new.dedup_key in self.fresh_by_key:
            first = self.repeats[index] = self.fresh_by_key[new.dedup_key]
            if self._cooldown_ms(new):
                self.fresh[first] = replace(self.fresh[first], content=new.content)
            return None
        holder = self.holders.get(new.dedup_key)
        if holder and not (self._cooldown_ms(new) and holder.state == State.ACTIVE):
            self.existing[index] = (holder, new)
            return None
        if new.reference and new.reference in self.taken:
            return references.duplicate(new.reference)
        for child_id in new.child_ids:
            if error := self._refuse_child(self.children.get(child_id), new):
                return error
        if new.reference and self.queue.enforce_unique_reference:
            self.taken.add(new.reference)
        if new.dedup_key is not None:
            self.fresh_by_key[new.dedup_key] = index
        self.fresh[index] = new
        return None

    def _refuse_child(self, child: Item | None, parent: NewItem) -> QueueControlError | None:
        if child is None or child.queue_id not in self.ledger.queues:
            return WrongState("An item in dependsOn has just been moved or removed.")
        if child.state == State.CANCELED or self.ledger.queue(child.queue_id).deleted_at:
            return FlowUnsafe(f"The item {child.key} in dependsOn is deleted.")
        if parent.on_child_failure != OnChildFailure.IGNORE and self._will_never_complete(child):
            return FlowUnsafe(f"The item {child.key} in dependsOn will never run again.")
        return None

    def _will_never_complete(self, child: Item) -> bool:
        if child.state != State.COMPLETED and transitions.is_stopped(self.ledger, child):
            return True
        if child.state != State.FAILED:
            return False
        if child.review_status == ReviewStatus.VERIFIED:
            return True
        return child.on_child_failure is not None and flows.waits_in_vain(child.pk)

    def write(self) -> dict[int, Added]:
        self._restart_cooldowns()
        entries = [self._entry(new) for new in self.fresh.values()]
        keys = insert_items(self.ledger, self.queue, entries)
        self._link({key.item_id: new for key, (new, *_) in zip(keys, entries, strict=True) if new.child_ids})
        if ahead := [self.holders[key].pk for key in self.fresh_by_key if key in self.holders]:
            Item.objects.filter(id__among=ahead).update(watched=True)
        added = {
            i: Added(key.item_id, format_key(*key), True) for i, key in zip(self.fresh, keys, strict=True)
        }
        added |= {index: replace(added[first], created=False) for index, first in self.repeats.items()}
        added |= {index: Added(item.pk, item.key, False) for index, (item, _) in self.existing.items()}
        return dict(sorted(added.items()))

    def _entry(self, new: NewItem) -> tuple[NewItem, str, datetime]:
        now = run_at = self.ledger.now
        if new.dedup_key is not None and self._cooldown_ms(new):
            new = replace(new, defer_at=self._cooled(new))
        if new.dedup_key in self.holders:
            run_at = NEVER
        elif new.defer_at and new.defer_at > now:
            run_at = new.defer_at
        if not all(flows.is_met(self.children[pk].state, new.on_child_failure) for pk in new.child_ids):
            return new, State.BLOCKED, run_at
        return new, "delayed" if run_at > now else "ready", run_at

    def _cooldown_ms(self, new: NewItem) -> int:
        return self.queue.cooldown_ms if new.cooldown_ms is None else new.cooldown_ms

    def _cooled(self, new: NewItem) -> datetime:
        ends = clock.later(self.ledger.now, self._cooldown_ms(new))
        return max(ends, new.defer_at or ends)

    def _restart_cooldowns(self) -> None:
        replaced = {item: new for item, new in self.existing.values() if self._cooldown_ms(new)}
        for item, new in replaced.items():
            item.stored_content = codec.seal(new.content, encrypted=self.queue.encrypted)
            item.defer_at = self._cooled(new)
            item.version += 1
            item.revision += 1
            if item.run_at != NEVER:
                item.run_at = item.defer_at
            if item.state == State.READY:
                item.state = State.DELAYED
        self.ledger.save(list(replaced))

    def _link(self, parents: dict[int, NewItem]) -> None:
        if not parents:
            return
        links = [
            (parent_id, child_id, flows.is_met(self.children[child_id].state, new.on_child_failure))
            for parent_id, new in parents.items()
            for child_id in dict.fromkeys(new.child_ids)
        ]
        sql.insert(Dependency, ("parent_id", "child_id", "met"), links)
        children = [self.children[child_id] for child_id in {child_id for _, child_id, _ in links}]
        Item.objects.filter(id__among=[child.pk for child in children if not child.watched]).update(
            watched=True
        )
        flows.link_queues(self.ledger, {child.queue_id for child in children}, self.queue.pk)
        self.ledger.news |= {child.pk for child in children if child.state == State.FAILED}
