from typing import Annotated

from django_typer.management import command
from typer import Argument, Option

from queues import limits
from queues.access import scope
from queues.errors import Invalid, WrongState
from queues.inputs.queues import Deletion, QueueChanges, QueueInput, Sharing
from queues.inputs.stats import Period
from queues.management import addressing, options, rows
from queues.management.actor import command_line_actor
from queues.management.options import PAGE, AllFields, FolderKey, FolderPath, Limit, Offset, Output, given
from queues.management.output import AnsweringCommand, Format, cut
from queues.models import Queue, RetentionAction, Role
from queues.operations.queue_deletion import delete_queue
from queues.operations.queues import create_queue, update_queue
from queues.operations.sharing import share_queue, unshare_queue
from queues.reports.queues import get_queue, shape_queue, shape_queues, visible_folders
from queues.reports.stats import queue_stats

Key = Annotated[str, Argument(help="The queue's key or code.")]
NamePart = Annotated[str | None, Option(help="Only queues whose name contains this.")]
Description = Annotated[str | None, Option(help="What the queue is for.")]
Concurrency = Annotated[int | None, Option(help="The most items that run at once. A new queue has 10.")]
MaxRetries = Annotated[int | None, Option(help="Automatic retries of an item, 0 to 50. A new queue has 0.")]
AutoRetry = Annotated[bool | None, Option(help="Retry application failures. On in a new queue.")]
Unique = Annotated[bool | None, Option(help="Refuse an item whose reference the queue has seen.")]
Encrypted = Annotated[bool | None, Option(help="Encrypt the items' content, results and errors.")]
Action = Annotated[RetentionAction | None, Option(help="For finished items. Archive in a new queue.")]
Days = Annotated[int | None, Option(help="Days to keep finished items. A new queue has 30.")]
StaleAction = Annotated[RetentionAction | None, Option(help="For unfinished items. Archive in a new queue.")]
StaleDays = Annotated[int | None, Option(help="Days to keep unfinished items. A new queue has 180.")]


class Command(AnsweringCommand):
    help = "Create, change, share and delete queues, and read their stats."

    @command()
    def create(
        self,
        name: options.QueueName,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        description: Description = None,
        trigger: options.Trigger = None,
        concurrency: Concurrency = None,
        max_retries: MaxRetries = None,
        auto_retry: AutoRetry = None,
        enforce_unique_reference: Unique = None,
        encrypted: Encrypted = None,
        retention_action: Action = None,
        retention_period: Days = None,
        stale_retention_action: StaleAction = None,
        stale_retention_period: StaleDays = None,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Create a queue, in Shared unless a folder is named."""
        actor = command_line_actor()
        folder = addressing.folder_if_named(actor, folder_path, folder_key)
        new = given(
            QueueInput,
            name=name,
            folder=folder and str(folder.pk),
            description=description,
            trigger_id=trigger,
            concurrency_limit=concurrency,
            max_retries=max_retries,
            auto_retry=auto_retry,
            enforce_unique_reference=enforce_unique_reference,
            encrypted=encrypted,
            retention_action=retention_action,
            retention_days=retention_period,
            stale_retention_action=stale_retention_action,
            stale_retention_days=stale_retention_period,
        )
        self._show_queue(output, "QueueCreated", create_queue(actor, new), all_fields)

    @command(name="list")
    def list_queues(
        self,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        name: NamePart = None,
        limit: Limit = PAGE,
        offset: Offset = 0,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """List queues by name: those of one folder, or all."""
        actor = command_line_actor()
        folder = addressing.folder_if_named(actor, folder_path, folder_key)
        queues, window = cut(addressing.queues_in(actor, folder, name), limit, offset)
        found = [rows.queue_row(shape, all_fields) for shape in shape_queues(actor, queues)]
        self.show_list(output, "QueueList", found, window, None if all_fields else rows.QUEUE_COLUMNS)

    @command()
    def get(self, key: Key, all_fields: AllFields = False, output: Output = Format.TABLE) -> None:
        """Show one queue."""
        self.show(output, "Queue", rows.queue_row(get_queue(command_line_actor(), key), all_fields))

    @command()
    def update(
        self,
        key: Key,
        name: Annotated[str | None, Option(help="A new name.")] = None,
        description: Description = None,
        trigger: options.Trigger = None,
        concurrency: Concurrency = None,
        max_retries: MaxRetries = None,
        auto_retry: AutoRetry = None,
        enforce_unique_reference: Unique = None,
        encrypted: Encrypted = None,
        retention_action: Action = None,
        retention_period: Days = None,
        stale_retention_action: StaleAction = None,
        stale_retention_period: StaleDays = None,
        all_fields: AllFields = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Change the settings that are given, and no others."""
        actor = command_line_actor()
        changes = given(
            QueueChanges,
            version=scope.find_queue(actor, key, Role.MANAGER).version,
            name=name,
            description=description,
            trigger_id=trigger,
            concurrency_limit=concurrency,
            max_retries=max_retries,
            auto_retry=auto_retry,
            enforce_unique_reference=enforce_unique_reference,
            encrypted=encrypted,
            retention_action=retention_action,
            retention_days=retention_period,
            stale_retention_action=stale_retention_action,
            stale_retention_days=stale_retention_period,
        )
        if changes.model_fields_set == {"version"}:
            raise Invalid("Give a setting to change, such as --max-retries.")
        self._show_queue(output, "QueueUpdated", update_queue(actor, key, changes), all_fields)

    @command()
    def delete(
        self,
        key: Key,
        yes: options.Yes = False,
        force: Annotated[bool, Option("--force", help="Delete its items too, without asking.")] = False,
        move_to: Annotated[str | None, Option(help="The key or code of a queue to take its items.")] = None,
        with_dependents: options.WithDependents = False,
        output: Output = Format.TABLE,
    ) -> None:
        """Delete a queue. One that has items needs --force or --move-to."""
        actor = command_line_actor()
        if force and move_to is not None:
            raise Invalid("--force deletes the items and --move-to keeps them. Give one of the two.")
        queue = scope.find_queue(actor, key, Role.MANAGER)
        options.confirm(f"Delete the queue {queue.name}?", yes or force)
        items = "delete" if force else None if move_to is None else "move"
        try:
            delete_queue(
                actor, key, given(Deletion, items=items, to=move_to, with_dependents=with_dependents)
            )
        except WrongState as error:
            if items is None and "items" in error.details:
                raise WrongState(f"{error.message} Add --move-to QUEUE or --force.") from None
            raise
        self.show(output, "QueueDeleted", {"Key": queue.uuid, "Name": queue.name, "Status": "Deleted"})

    @command()
    def share(
        self,
        key: Key,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        output: Output = Format.TABLE,
    ) -> None:
        """Make a queue part of another folder too."""
        queue = share_queue(command_line_actor(), key, _sharing(folder_path, folder_key))
        self._show_queue(output, "QueueShared", queue)

    @command()
    def unshare(
        self,
        key: Key,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        output: Output = Format.TABLE,
    ) -> None:
        """Take a queue out of one of its folders."""
        queue = unshare_queue(command_line_actor(), key, _sharing(folder_path, folder_key))
        self._show_queue(output, "QueueUnshared", queue)

    @command(name="get-folders")
    def get_folders(self, key: Key, output: Output = Format.TABLE) -> None:
        """List a queue's folders, its own first."""
        actor = command_line_actor()
        folders = visible_folders(actor, scope.find_queue(actor, key, Role.VIEWER))
        self.show_list(output, "QueueFolders", [rows.folder_row(folder) for folder in folders])

    @command(name="get-stats")
    def get_stats(
        self,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        key: Annotated[str | None, Option(help="Only the queue with this key or code.")] = None,
        name: NamePart = None,
        start: Annotated[str | None, Option("--from", help="In ISO 8601. By default, all time.")] = None,
        end: Annotated[str | None, Option("--to", help="In ISO 8601. By default, now.")] = None,
        limit: Limit = limits.PAGE_ROWS,
        offset: Offset = 0,
        output: Output = Format.TABLE,
    ) -> None:
        """Show each queue's counts, failures and handling times for the items that ended in a period."""
        actor = command_line_actor()
        folder = addressing.folder_if_named(actor, folder_path, folder_key)
        period = given(Period, **{"from": start, "to": end})
        wanted = addressing.queues_in(actor, folder, name)
        if key is not None:
            wanted = wanted.filter(pk=addressing.queue_with_key(actor, folder, key).pk)
        queues, window = cut(wanted, limit, offset)
        found = [
            rows.stats_row(q, queue_stats(actor, str(q.uuid), period.or_since(q.created_at))) for q in queues
        ]
        self.show_list(output, "QueueStats", found, window, rows.STATS_COLUMNS)

    def _show_queue(self, output: Format, code: str, queue: Queue, all_fields: bool = False) -> None:
        self.show(output, code, rows.queue_row(shape_queue(command_line_actor(), queue), all_fields))


def _sharing(path: str | None, key: str | None) -> Sharing:
    return Sharing(folder=str(addressing.folder_of(command_line_actor(), path, key).pk))
