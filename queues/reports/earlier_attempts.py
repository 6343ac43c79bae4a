"""Attempts that a retry has replaced, each told as the item that it was then."""

from collections.abc import Sequence

from django.db.models import QuerySet

from queues.access import scope
from queues.access.actor import Actor
from queues.models import Attempt, Queue, Role
from queues.reports.items import ErrorShape, ItemShape, item_shapes, load_items


def earlier_attempts(actor: Actor, queues: Sequence[Queue]) -> QuerySet[Attempt]:
    """Newest first."""
    seen = scope.queues(actor, Role.VIEWER).filter(id__among=[queue.pk for queue in queues])
    return Attempt.objects.filter(item__queue__in=seen).select_related("reviewer").order_by("-pk")


def attempt_shapes(actor: Actor, attempts: Sequence[Attempt]) -> list[ItemShape]:
    items = load_items([attempt.item_id for attempt in attempts], ("stored_content", "stored_error"))
    for item in items:
        item.stored_result = None
    shapes = {item.pk: (item, shape) for item, shape in zip(items, item_shapes(actor, items), strict=True)}
    found = []
    # Retention may have removed an item since its attempt was read.
    for attempt in (attempt for attempt in attempts if attempt.item_id in shapes):
        attempt.item, shape = shapes[attempt.item_id]
        error = attempt.error
        then = {
            "unique_key": attempt.unique_key,
            "attempt": attempt.attempt,
            "state": "retried",
            "error": ErrorShape(kind=attempt.ending, message=error["message"]) if error else None,
            "review_status": attempt.review_status,
            "reviewer": attempt.reviewer and attempt.reviewer.username,
            "started": attempt.started_at,
            "ended": attempt.ended_at,
        }
        found.append(shape.model_copy(update=then))
    return found
