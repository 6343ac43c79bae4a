"""Items as Orchestrator tells of them."""

from collections.abc import Sequence
from typing import Any

from django.db.models import F, prefetch_related_objects

from queues.models import Item
from queues.models.attempt import ProgressNote
from queues.orchestrator import words
from queues.orchestrator.addressing import attempt_id


def queue_items(items: Sequence[Item]) -> list[dict[str, Any]]:
    prefetch_related_objects(items, "queue")
    started = [item.pk for item in items if item.started_at]
    notes = ProgressNote.objects.filter(item_id__among=started, attempt=F("item__attempt"))
    latest = {note.item_id: note for note in notes.order_by("id").iterator()}
    return [_queue_item(item, latest.get(item.pk)) for item in items]


def queue_item(item: Item) -> dict[str, Any]:
    return queue_items([item])[0]


def _queue_item(item: Item, note: ProgressNote | None) -> dict[str, Any]:
    error, kind = item.error, words.exception_type(item.failure_kind)
    exception = error and {"Reason": error["message"], "Details": error.get("traceback", ""), "Type": kind}
    return {
        "Id": attempt_id(item),
        "Key": item.key,
        "UniqueKey": item.unique_key,
        "QueueDefinitionId": item.queue_id,
        "QueueDefinitionKey": item.queue.uuid,
        "QueueDefinitionName": item.queue.name,
        "Status": words.status_of(item.state, item.failure_kind),
        "ReviewStatus": item.review_status,
        "Reference": item.reference,
        "Priority": item.get_priority_display(),
        "SpecificContent": item.content,
        "Output": item.result,
        "Progress": note and note.message,
        "ProcessingException": exception,
        "ProcessingExceptionType": error and kind,
        "RetryNumber": item.attempt - 1,
        "CreationTime": item.created_at,
        "DeferDate": item.defer_at,
        "DueDate": item.due_at,
        "StartProcessing": item.started_at,
        "EndProcessing": item.ended_at,
    }
