from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from pydantic_core import to_json

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, add, edits, guard, locked
from queues.engine.add import Added, CommitType
from queues.errors import QueueControlError, StaleVersion, WrongState
from queues.inputs.items import PRIORITIES, ItemEdit, ItemInput, ItemsInput, RoutedItemInput
from queues.models import Item, Queue, Role, State
from queues.operations import flow_safety, journal
from queues.operations.new_items import NewItems

COLUMN_OF = {"defer_date": "defer_at", "due_date": "due_at"}


class AddedItem(NamedTuple):
    item: Item
    # False when a deduplication key led to an item that was there already.
    created: bool


@dataclass(frozen=True)
class AddedItems:
    """By index in the request."""

    added: dict[int, Added]
    refused: dict[int, QueueControlError]


def add_item(actor: Actor, queue: str | UUID, new: ItemInput, *, by_hand: bool = False) -> AddedItem:
    """Only an add `by_hand` enters the journal, which programs would otherwise fill."""
    return _add_one(actor, scope.find_queue(actor, queue, *scope.MAY_ADD), new, by_hand)


def add_routed_item(actor: Actor, new: RoutedItemInput) -> AddedItem:
    if new.queue:
        return add_item(actor, new.queue, new)
    return _add_one(actor, scope.find_default_queue(actor, *scope.MAY_ADD, compute=new.compute), new, False)


def add_items(actor: Actor, queue: str | UUID, many: ItemsInput) -> AddedItems:
    found = scope.find_queue(actor, queue, *scope.MAY_ADD)
    with _adding(actor, found, many.items, many.commit_type) as outcome:
        if count := sum(one.created for one in outcome.added.values()):
            journal.record(actor, "items.added", found, count=count)
    return outcome


def edit_item(actor: Actor, key: str | UUID, edit: ItemEdit) -> Item:
    with _changing(actor, key, "stored_content") as (ledger, item):
        if edit.version not in (None, item.version):
            raise StaleVersion("Someone else has changed this item since you read it.", version=item.version)
        before = editable_values(item)
        edits.edit(ledger, item, **_column_changes(edit))
        ledger.save([item])
        if (change := journal.changes(before, editable_values(item)))["after"]:
            journal.record(actor, "item.edited", item, **change)
    return Item.objects.get(pk=item.pk)


def delete_item(actor: Actor, key: str | UUID, *, with_dependents: bool = False) -> Item:
    """A soft delete: the item is canceled, and stays until retention removes it."""
    with flow_safety.naming_stranded(actor), _changing(actor, key) as (ledger, item):
        selection = edits.selection_of([item])
        if with_dependents and item.state != State.ACTIVE:
            flow_safety.cancel_dependents(actor, ledger, selection, guard.Change.CANCEL)
        if edits.cancel(ledger, selection):
            journal.record(actor, "item.deleted", item)
    return Item.objects.get(pk=item.pk)


def preview_delete(actor: Actor, key: str | UUID) -> tuple[Item, flow_safety.Dependents]:
    item = find_changeable(actor, key, payloads=False)
    return item, flow_safety.preview(actor, edits.selection_of([item]), guard.Change.CANCEL)


def role_to_change(state: str) -> Role:
    """Who may edit or delete an item."""
    return Role.REVIEWER if state == State.FAILED else Role.OPERATOR


def find_changeable(actor: Actor, key: str | UUID, *, payloads: bool = True) -> Item:
    item = scope.find_item(actor, key, Role.REVIEWER, payloads=payloads)
    scope.require_role(actor, item.queue, role_to_change(item.state))
    return item


def editable_values(item: Item) -> dict[str, Any]:
    return {
        "content": item.content,
        "reference": item.reference,
        "priority": item.get_priority_display(),
        "deferDate": item.defer_at,
        "dueDate": item.due_at,
    }


def _add_one(actor: Actor, queue: Queue, new: ItemInput, by_hand: bool) -> AddedItem:
    with _adding(actor, queue, [new], CommitType.ALL_OR_NOTHING) as outcome:
        if outcome.refused:
            raise outcome.refused[0]
        item = Item.objects.get(pk=outcome.added[0].item_id)
        item.queue = queue
        if by_hand and outcome.added[0].created:
            journal.record(actor, "item.added", item)
    return AddedItem(item, outcome.added[0].created)


@contextmanager
def _adding(actor: Actor, queue: Queue, entries: Sequence[Any], commit: CommitType) -> Iterator[AddedItems]:
    new = NewItems(actor, queue, entries)
    with locked(queue, *new.child_queue_ids) as ledger:
        queue = add.open_queue(ledger, queue)
        yield AddedItems(*add.add_items(ledger, queue, new.with_default_trigger(queue.trigger_id), commit))


@contextmanager
def _changing(actor: Actor, key: str | UUID, *payloads: str) -> Iterator[tuple[Ledger, Item]]:
    seen = find_changeable(actor, key, payloads=False)
    with locked(seen.queue) as ledger:
        queue = add.open_queue(ledger, seen.queue)
        found = ledger.load(Item.objects.filter(pk=seen.pk, queue=queue), *payloads)
        if not found:
            raise WrongState(f"The item {seen} has just been moved or removed.")
        found[0].queue = queue
        scope.require_role(actor, queue, role_to_change(found[0].state))
        yield ledger, found[0]


def _column_changes(edit: ItemEdit) -> dict[str, Any]:
    values = {
        "content": to_json(edit.content),
        "reference": edit.reference or None,
        "priority": PRIORITIES[edit.priority],
        "defer_date": edit.defer_date,
        "due_date": edit.due_date,
    }
    return {COLUMN_OF.get(name, name): values[name] for name in edit.model_fields_set & set(values)}
