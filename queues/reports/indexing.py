"""A queue as a file indexer sees it: only what is cooling down, ready or being processed."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.indexing import Action
from queues.models import Attempt, FailureKind, Item, Queue, Role, State
from queues.models.fields import NEVER

Status = Literal["cooling_down", "ready", "processing"]

STATUSES: dict[str, Status] = {
    State.DELAYED: "cooling_down",
    State.READY: "ready",
    State.ACTIVE: "processing",
}
PAGE = 200


class IndexingStatus(BaseModel):
    paused: bool
    manually_paused: bool
    scheduler_paused: bool
    total_items: int
    cooling_down: int
    ready: int
    processing: int


class IndexingItem(BaseModel):
    id: str
    file_path: str
    action: Action
    status: Status
    enqueued_at: float
    cooldown_expires_at: float
    dest_path: str | None
    retry_count: int


def status_of(actor: Actor, queue: Queue) -> IndexingStatus:
    scope.require_role(actor, queue, Role.VIEWER)
    return IndexingStatus(
        paused=bool(queue.holds),
        manually_paused=queue.paused_at is not None,
        scheduler_paused=queue.schedule_hold,
        total_items=queue.n_delayed + queue.n_ready + queue.n_active,
        cooling_down=queue.n_delayed,
        ready=queue.n_ready,
        processing=queue.n_active,
    )


def pages_of_items(actor: Actor, queue: Queue) -> Iterator[list[IndexingItem]]:
    """Every listed item, oldest first. One that changes its status meanwhile still comes once."""
    scope.require_role(actor, queue, Role.VIEWER)
    items, after = queue.items.order_by("id"), 0
    while True:
        ids = items.filter(id__gt=after).values_list("id", flat=True)
        ends = [last for state in STATUSES for last in ids.filter(state=state)[PAGE - 1 : PAGE]]
        page = items.filter(state__in=STATUSES, id__gt=after).defer("stored_result", "stored_error")
        yield _described(list(page.filter(id__lte=min(ends)) if ends else page))
        if not ends:
            return
        after = min(ends)


def _described(items: list[Item]) -> list[IndexingItem]:
    past = Attempt.objects.filter(item_id__among=[item.pk for item in items if item.attempt > 1])
    failures = Counter(past.filter(ending__in=FailureKind.values).values_list("item_id", flat=True))
    return [_describe(item, failures[item.pk]) for item in items]


def _describe(item: Item, failures: int) -> IndexingItem:
    """Any item can be listed, also one that `watch` didn't add."""
    text = {name: value for name, value in item.content.items() if isinstance(value, str)}
    cooled_at = item.run_at if item.run_at != NEVER else item.defer_at or item.created_at
    return IndexingItem(
        id=item.key,
        file_path=text.get("file_path") or item.reference or "",
        action=Action(text["action"]) if text.get("action") in list(Action) else Action.INDEX,
        status=STATUSES[item.state],
        enqueued_at=item.created_at.timestamp(),
        cooldown_expires_at=cooled_at.timestamp(),
        dest_path=text.get("dest_path"),
        retry_count=failures,
    )
