"""The verbs of `queue-items` that read."""

from itertools import chain
from typing import Annotated

from django_typer.management import command
from typer import Argument, Option

from queues.access.actor import Actor
from queues.errors import NotFound
from queues.inputs.item_filter import ItemFilter
from queues.inputs.paging import Paging
from queues.management import addressing, options, rows
from queues.management.actor import command_line_actor
from queues.management.options import PAGE, AllFields, FolderKey, FolderPath, Limit, Offset, Output, given
from queues.management.output import AnsweringCommand, Format, Window, cut
from queues.models import Folder, Item, Queue
from queues.orchestrator.words import Status, status_filter
from queues.reports import discussion, history
from queues.reports.earlier_attempts import attempt_shapes, earlier_attempts
from queues.reports.item_matches import Matches
from queues.reports.items import ItemShape, item_shape, item_shapes, load_items

UniqueKey = Annotated[str, Argument(help="The UniqueKey of one of the item's attempts.")]
UniqueKeys = Annotated[list[str], Argument(help="The UniqueKey of each item's current attempt.")]


class Reading(AnsweringCommand):
    @command(name="list")
    def list_queue_items(
        self,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        all_folders: options.AllFolders = False,
        queue_name: Annotated[str | None, Option(help="Only the queue with exactly this name.")] = None,
        queue_definition_key: Annotated[str | None, Option(help="Only the queue with this key.")] = None,
        status: Annotated[Status | None, Option(help="Retried lists the earlier attempts.")] = None,
        limit: Limit = PAGE,
        offset: Offset = 0,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """List items, newest first."""
        actor = command_line_actor()
        folder = addressing.folder_or_all(actor, folder_path, folder_key, all_folders)
        named = _named_queues(actor, folder, queue_name, queue_definition_key)
        if status == Status.RETRIED:
            queues = named or list(addressing.queues_in(actor, folder))
            attempts, window = cut(earlier_attempts(actor, queues), limit, offset)
            shapes = attempt_shapes(actor, attempts)
        else:
            places = [{"queue": str(q.uuid)} for q in named] or [{"folder": str(folder.pk)} if folder else {}]
            by = status_filter(status) if status else {}
            filters = [given(ItemFilter, **place, **by) for place in places]
            items, window = _merged(actor, filters, limit, offset)
            shapes = item_shapes(actor, items)
        columns = None if all_fields else rows.ITEM_COLUMNS
        self.show_list(output, "QueueItemList", rows.item_rows(shapes, all_fields), window, columns)

    @command()
    def get(
        self,
        unique_key: UniqueKey,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Show an item at one of its attempts."""
        actor, item = _find(unique_key, folder_path, folder_key)
        earlier = item.attempts.filter(attempt=addressing.attempt_number(item, unique_key))
        shapes = attempt_shapes(actor, list(earlier)) or [item_shape(actor, item)]
        self.show_item(output, "QueueItem", shapes[0], all_fields)

    @command(name="get-last-retry")
    def get_last_retry(
        self,
        key: Annotated[str, Argument(help="The item's Key, which all its attempts share.")],
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Show an item at its current attempt."""
        actor, item = _find(key, folder_path, folder_key)
        self.show_item(output, "QueueItemLastRetry", item_shape(actor, item), all_fields)

    @command(name="get-history")
    def get_history(
        self,
        unique_key: UniqueKey,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        limit: Limit = PAGE,
        offset: Offset = 0,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """List an item's attempts, newest first."""
        actor, item = _find(unique_key, folder_path, folder_key)
        paging = Paging(limit=limit, cursor=str(max(item.attempt + 1 - offset, 1)))
        listing = history.history(actor, unique_key, paging)
        found = [rows.attempt_row(attempt, all_fields) for attempt in listing.items]
        window = Window(limit, offset, listing.next is not None)
        self.show_list(
            output, "QueueItemHistory", found, window, None if all_fields else rows.ATTEMPT_COLUMNS
        )

    @command(name="has-video")
    def has_video(
        self,
        unique_key: UniqueKey,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        output: Output = Format.TABLE,
    ) -> None:
        """Tell whether a video is attached to an item."""
        actor, _ = _find(unique_key, folder_path, folder_key)
        row = {"UniqueKey": unique_key, "HasVideo": discussion.has_video(actor, unique_key)}
        self.show(output, "QueueItemHasVideo", row)

    def show_item(self, output: Format, code: str, item: ItemShape, all_fields: bool = False) -> None:
        self.show(output, code, rows.item_rows([item], all_fields)[0])


def _find(key: str, folder_path: str | None, folder_key: str | None) -> tuple[Actor, Item]:
    actor = command_line_actor()
    folder = addressing.folder_of(actor, folder_path, folder_key)
    return actor, addressing.items_in(actor, folder, [key], payloads=True)[0]


def _named_queues(actor: Actor, folder: Folder | None, name: str | None, key: str | None) -> list[Queue]:
    if key is None:
        return [] if name is None else addressing.queues_named(actor, folder, name)
    queue = addressing.queue_with_key(actor, folder, key)
    if name not in (None, queue.name):
        raise NotFound(f"The queue with that key is named “{queue.name}”, not “{name}”.")
    return [queue]


def _merged(actor: Actor, filters: list[ItemFilter], limit: int, offset: int) -> tuple[list[Item], Window]:
    """Queues in several folders can have one name."""
    found = [Matches(actor, by).first(offset + limit + 1).ids for by in filters]
    ids, window = cut(sorted(chain(*found), reverse=True), limit, offset)
    return load_items(ids), window
