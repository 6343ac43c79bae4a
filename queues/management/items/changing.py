"""The verbs of `queue-items` that add, edit and delete."""

import math
from collections import Counter
from typing import Annotated

from django_typer.management import command
from typer import Option

from queues.engine.add import CommitType
from queues.errors import Invalid, WrongState
from queues.inputs.bulk_actions import BulkActionInput
from queues.inputs.items import ItemEdit, ItemInput, ItemsInput, PriorityName
from queues.management import addressing, options
from queues.management.actor import command_line_actor
from queues.management.items.reading import Reading, UniqueKey, UniqueKeys
from queues.management.options import AllFields, FolderKey, FolderPath, Output, given, json_in
from queues.management.output import Format
from queues.operations import items
from queues.operations.bulk import actions, running
from queues.orchestrator.adding import add_queue_items
from queues.orchestrator.words import FlatContent
from queues.reports.items import item_shape

CONTENT_HELP = "A flat JSON object, or - to read it from standard input."

Priority = Annotated[PriorityName | None, Option(help="Normal in a new item.")]
Reference = Annotated[str | None, Option(help="Your name for the item, up to 128 characters.")]
DeferDate = Annotated[str | None, Option(help="Don't start before this time, in ISO 8601.")]
DueDate = Annotated[str | None, Option(help="When it should be done, in ISO 8601.")]


class FlatItem(ItemInput):
    content: FlatContent


class FlatEdit(ItemEdit):
    content: FlatContent = {}


class Changing(Reading):
    @command()
    def add(
        self,
        queue_name: options.QueueName,
        specific_content: Annotated[str, Option(help=CONTENT_HELP)],
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        priority: Priority = None,
        reference: Reference = None,
        defer_date: DeferDate = None,
        due_date: DueDate = None,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Add one item to a queue."""
        actor = command_line_actor()
        queue = addressing.queue_id(actor, addressing.folder_of(actor, folder_path, folder_key), queue_name)
        content = json_in(specific_content, "--specific-content")
        dates = {"defer_date": defer_date, "due_date": due_date}
        new = given(FlatItem, content=content, priority=priority, reference=reference, **dates)
        added = items.add_item(actor, queue, new, by_hand=True)
        self.show_item(output, "QueueItemAdded", item_shape(actor, added.item), all_fields)

    @command(name="bulk-add")
    def bulk_add(
        self,
        queue_name: options.QueueName,
        queue_items: Annotated[
            str, Option(help="A JSON list of objects with specificContent, or - to read standard input.")
        ],
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        commit_type: Annotated[
            CommitType, Option(help="What one refused item means for the others.")
        ] = CommitType.PROCESS_ALL_INDEPENDENTLY,
        output: Output = Format.TABLE,
    ) -> None:
        """Add many items to a queue."""
        actor = command_line_actor()
        queue = addressing.queue_id(actor, addressing.folder_of(actor, folder_path, folder_key), queue_name)
        many = given(ItemsInput, items=json_in(queue_items, "--queue-items"), commit_type=commit_type)
        keys, failed = add_queue_items(actor, queue, many)
        row = {"Success": not failed, "Added": len(keys), "Keys": keys, "FailedItems": failed}
        self.show(output, "QueueItemsAdded", row, success=not failed)
        if failed:
            raise Invalid(
                f"Added {len(keys):,} of {len(many.items):,} items. "
                f"The first refusal, at index {failed[0]['Ordinal']}: {failed[0]['ErrorMessage']}"
            )

    @command()
    def update(
        self,
        unique_key: UniqueKey,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        specific_content: Annotated[str | None, Option(help=CONTENT_HELP)] = None,
        priority: Priority = None,
        reference: Reference = None,
        defer_date: DeferDate = None,
        due_date: DueDate = None,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Change the given fields of an item that is new or has failed."""
        actor = command_line_actor()
        addressing.current_item(actor, addressing.folder_of(actor, folder_path, folder_key), unique_key)
        content = json_in(specific_content, "--specific-content")
        dates = {"defer_date": defer_date, "due_date": due_date}
        edit = given(FlatEdit, content=content, priority=priority, reference=reference, **dates)
        if not edit.model_fields_set:
            raise Invalid("Give a field to change, such as --priority.")
        edited = items.edit_item(actor, unique_key, edit)
        self.show_item(output, "QueueItemUpdated", item_shape(actor, edited), all_fields)

    @command()
    def delete(
        self,
        unique_key: UniqueKey,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        yes: options.Yes = False,
        with_dependents: options.WithDependents = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Give an item the status Deleted. It stays listed until retention removes it."""
        actor = command_line_actor()
        folder = addressing.folder_of(actor, folder_path, folder_key)
        options.confirm(f"Delete the item {addressing.current_item(actor, folder, unique_key)}?", yes)
        deleted = items.delete_item(actor, unique_key, with_dependents=with_dependents)
        self.show_item(output, "QueueItemDeleted", item_shape(actor, deleted))

    @command(name="delete-bulk")
    def delete_bulk(
        self,
        unique_keys: UniqueKeys,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        yes: options.Yes = False,
        with_dependents: options.WithDependents = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Delete several items. Those that can't be deleted are left as they are."""
        actor = command_line_actor()
        how = {"with_dependents": with_dependents}
        asked = given(BulkActionInput, kind="delete", keys=unique_keys, parameters=how, confirmed=True)
        folder = addressing.folder_of(actor, folder_path, folder_key)
        count = len(set(addressing.items_in(actor, folder, unique_keys)))
        options.confirm(f"Delete {count:,} item{'' if count == 1 else 's'}?", yes)
        action = running.advance(actions.start_bulk_action(actor, asked), math.inf)
        left = Counter(action.left_out) + Counter(action.skipped)
        row = {"Deleted": action.done, "Skipped": dict(left)}
        self.show(output, "QueueItemsDeleted", row, success=action.done == count)
        if action.done != count:
            reasons = [f"{reason}: {number:,}." for reason, number in left.items()]
            raise WrongState(" ".join([f"Deleted {action.done:,} of {count:,}.", *reasons, action.error]))
