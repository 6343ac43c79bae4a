"""A bulk add in Orchestrator's terms, for its routes and the command line."""

from typing import Any
from uuid import UUID

from queues.access.actor import Actor
from queues.errors import QueueControlError
from queues.inputs.base import parse
from queues.inputs.items import ItemInput, ItemsInput
from queues.operations import items
from queues.orchestrator.bodies import QueueItem


def add_queue_items(
    actor: Actor, queue: str | UUID, many: ItemsInput
) -> tuple[list[str], list[dict[str, Any]]]:
    """The keys of those that were added, and the `FailedItems`."""
    entries = [_item_or_refusal(entry) for entry in many.items]
    outcome = items.add_items(actor, queue, many.model_copy(update={"items": entries}))
    failed = []
    for index, error in sorted(outcome.refused.items()):
        cause = entry if isinstance(entry := entries[index], QueueControlError) else error
        failed.append({"Ordinal": index, "ErrorCode": cause.code, "ErrorMessage": cause.message})
    return [one.key for one in outcome.added.values()], failed


def _item_or_refusal(entry: Any) -> ItemInput | QueueControlError:
    try:
        return parse(QueueItem, entry).as_input()
    except QueueControlError as error:
        return error
