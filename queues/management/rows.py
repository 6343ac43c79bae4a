"""Reports' shapes as the command line's rows: PascalCase, in Orchestrator's words."""

from collections.abc import Sequence
from typing import Any

from pydantic.alias_generators import to_pascal

from queues.management.output import Row
from queues.models import Folder, Queue
from queues.orchestrator.words import exception_type, status_of
from queues.reports.history import AttemptError, AttemptShape
from queues.reports.items import ErrorShape, ItemShape
from queues.reports.queues import QueueShape
from queues.reports.shape import Shape
from queues.reports.stats import StatsShape

QUEUE_COLUMNS = ("Key", "Name", "FolderPath", "Status", "Trigger", "MaxRetries", "AutoRetry")
ITEM_COLUMNS = ("UniqueKey", "Key", "QueueName", "Status", "Priority", "Reference", "ExceptionReason")
ATTEMPT_COLUMNS = ("UniqueKey", "RetryNumber", "Status", "ReviewStatus", "EndProcessing", "ExceptionReason")
STATS_COLUMNS = (
    *("Name", "Pending", "Running", "Total", "Successful", "Failed"),
    *("BusinessExceptions", "ApplicationExceptions", "MeanHandlingMs"),
)


def pascal_row(shape: Shape, **renamed: str | None) -> Row:
    """A field that is renamed to None is left out."""
    names = {field: renamed.get(field, to_pascal(field)) for field in type(shape).model_fields}
    return {name: getattr(shape, field) for field, name in names.items() if name}


def folder_row(folder: Folder) -> Row:
    return {"Key": folder.pk, "Name": folder.path.rpartition("/")[2], "Path": folder.path}


def queue_row(queue: QueueShape, all_fields: bool = False) -> Row:
    if all_fields:
        return {"key": queue.id, **queue.model_dump()}
    return pascal_row(
        queue,
        id="Key",
        folder="FolderPath",
        trigger_id="Trigger",
        concurrency_limit="Concurrency",
        retention_days="RetentionPeriod",
        stale_retention_days="StaleRetentionPeriod",
        created="CreationTime",
        **dict.fromkeys(("metadata", "parent", "uri", "default", "compute_default", "retry_delay_ms")),
        **dict.fromkeys(("cooldown_ms", "breaker_threshold", "version", "creator", "modified", "modifier")),
    )


def stats_row(queue: Queue, stats: StatsShape) -> Row:
    return {"Key": queue.uuid, "Name": queue.name} | pascal_row(
        stats,
        start="From",
        end="To",
        business_failures="BusinessExceptions",
        application_failures="ApplicationExceptions",
        series=None,
    )


def item_rows(items: Sequence[ItemShape], all_fields: bool = False) -> list[Row]:
    if all_fields:
        return [item.model_dump() for item in items]
    names = dict(Queue.objects.filter(uuid__in={item.queue_id for item in items}).values_list("uuid", "name"))
    return [
        {
            **_attempt(item),
            "QueueName": names.get(item.queue_id),
            "QueueDefinitionKey": item.queue_id,
            "Priority": item.priority,
            "Reference": item.reference,
            "SpecificContent": item.content,
            "Output": item.result,
            "DeferDate": item.defer_date,
            "DueDate": item.due_date,
            "CreationTime": item.created,
            "StartProcessing": item.started,
            "EndProcessing": item.ended,
        }
        for item in items
    ]


def attempt_row(attempt: AttemptShape, all_fields: bool = False) -> Row:
    if all_fields:
        return attempt.model_dump()
    return {
        **_attempt(attempt),
        "StartProcessing": attempt.started_at,
        "EndProcessing": attempt.ended_at,
        "RunBy": attempt.performer or attempt.worker,
        "Progress": attempt.progress[-1].message if attempt.progress else None,
        "ExceptionDetails": attempt.error and attempt.error.traceback,
        "Actions": [pascal_row(action) for action in attempt.actions],
    }


def _attempt(shape: ItemShape | AttemptShape) -> dict[str, Any]:
    error: ErrorShape | AttemptError | None = shape.error
    return {
        "Key": shape.key,
        "UniqueKey": shape.unique_key,
        "Status": status_of(shape.state, error.kind if error else None),
        "RetryNumber": shape.attempt - 1,
        "ReviewStatus": shape.review_status,
        "Reviewer": shape.reviewer,
        "ExceptionType": error and exception_type(error.kind),
        "ExceptionReason": error and error.message,
    }
