"""Unique references hold against every item of a queue but the canceled ones."""

from collections.abc import Collection, Iterable

from queues.engine import sql
from queues.errors import Duplicate
from queues.models import Item, Queue, ReservedReference, State


def taken(queue: Queue, references: Collection[str]) -> set[str]:
    if not queue.enforce_unique_reference or not references:
        return set()
    # Only the references go to the database, so that no plan walks the queue's items.
    items = Item.objects.filter(reference__among=references).values_list(
        "reference", "state", "queue_id", "group__queue_id"
    )
    reserved = ReservedReference.objects.filter(queue=queue, reference__among=references)
    # The items of a group on its way here count already.
    used = {text for text, state, *homes in items if text and queue.pk in homes and state != State.CANCELED}
    return used.union(reserved.values_list("reference", flat=True))


def reserve(queue: Queue, references: Iterable[str | None], chunk_id: int | None = None) -> None:
    if queue.enforce_unique_reference:
        rows = [(queue.pk, reference, chunk_id) for reference in references if reference]
        sql.insert(ReservedReference, ("queue_id", "reference", "chunk_id"), rows)


def duplicate(reference: str) -> Duplicate:
    message = f"The reference “{reference}” is already used in this queue."
    return Duplicate(message, fields={"reference": message})
