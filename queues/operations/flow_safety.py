"""The guard as callers meet it: refusals that name items, previews, and `withDependents`."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import QuerySet

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, edits, guard
from queues.errors import FlowUnsafe, Forbidden
from queues.models import Item, Role
from queues.models.item import PAYLOADS
from queues.operations import journal

NAMED_IN_MESSAGE = 5
LISTED = 100


@dataclass(frozen=True)
class Dependents:
    """Items that a change would harm. Those that the actor may not see are neither listed nor counted."""

    listed: list[Item]
    count: int
    some_hidden: bool

    def __bool__(self) -> bool:
        return bool(self.count or self.some_hidden)


@contextmanager
def naming_stranded(actor: Actor) -> Iterator[None]:
    """Put this around `locked` wherever the engine asks the guard."""
    try:
        yield
    except guard.WouldStrand as refusal:
        harmed = visible(actor, refusal.item_ids)
        names = [f"{item.reference} ({item.key})" if item.reference else item.key for item in harmed.listed]
        names[NAMED_IN_MESSAGE:] = (
            [f"{harmed.count - NAMED_IN_MESSAGE:,} more"] if names[NAMED_IN_MESSAGE:] else []
        )
        if harmed.some_hidden:
            names.append("work in a folder that you can't see")
        message = f"This would break a flow. These depend on it: {', '.join(names)}."
        raise FlowUnsafe(message, items=[item.key for item in harmed.listed], count=harmed.count) from None


def preview(actor: Actor, selection: QuerySet[Item], change: guard.Change) -> Dependents:
    """What `withDependents` would cancel. Empty when the change is safe as it is."""
    return visible(actor, guard.dependents(selection, change))


def cancel_dependents(actor: Actor, ledger: Ledger, selection: QuerySet[Item], change: guard.Change) -> int:
    """Make the change safe by canceling all that it would harm, if the actor may delete all of that."""
    harmed = Item.objects.filter(id__among=guard.dependents(selection, change))
    items = ledger.load(harmed)
    queues = [ledger.queue(queue_id) for queue_id in {item.queue_id for item in items}]
    if not all(scope.has_role(actor, queue, Role.OPERATOR) for queue in queues):
        raise Forbidden("Deleting the dependents needs the operator role wherever they are.")
    journal.record_loaded(actor, "item.deleted", ledger, items)
    return edits.cancel(ledger, harmed)


def visible(actor: Actor, item_ids: Collection[int]) -> Dependents:
    seen = set(scope.queues(actor, Role.VIEWER).values_list("id", flat=True)) if item_ids else set()
    places = Item.objects.filter(id__among=item_ids).values_list("id", "queue_id")
    ids = sorted(pk for pk, queue_id in places if queue_id in seen)
    listed = (
        Item.objects.filter(id__among=ids[:LISTED]).select_related("queue").defer(*PAYLOADS).order_by("id")
    )
    return Dependents(list(listed), len(ids), len(ids) < len(item_ids))
