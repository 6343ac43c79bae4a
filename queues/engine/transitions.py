"""The steps of an item's life that several parts of the engine take. The caller saves the item."""

from datetime import datetime
from typing import Any

from queues import causes, codec
from queues.engine.ledger import Ledger
from queues.models import Attempt, Item, ItemGroup, ReviewStatus, State
from queues.models.item import AttemptFields

ATTEMPT_COLUMNS = [field.attname for field in AttemptFields._meta.fields]


def waiting_state(group: ItemGroup | None, run_at: datetime, now: datetime) -> State:
    if group and group.holding:
        return State.HELD
    return State.DELAYED if run_at > now else State.READY


def requeue(ledger: Ledger, item: Item, run_at: datetime) -> None:
    item.run_at = run_at
    item.state = waiting_state(ledger.group(item.group_id) if item.group_id else None, run_at, ledger.now)


def is_stopped(ledger: Ledger, item: Item) -> bool:
    return item.group_id is not None and ledger.group(item.group_id).stopped_at is not None


def stored_error(message: str, traceback: str = "", *, encrypted: bool) -> bytes:
    return codec.encode({"message": message, "traceback": traceback}, encrypted=encrypted)


def failure_values(kind: str, message: str) -> dict[str, Any]:
    return {"state": State.FAILED, "failure_kind": str(kind), "cause": causes.digest(kind, message)}


def fail(ledger: Ledger, item: Item, kind: str, message: str, error: bytes) -> None:
    vars(item).update(failure_values(kind, message))
    item.ended_at, item.stored_error = ledger.now, error
    item.run_at = min(item.run_at, ledger.now)
    item.review_status = ReviewStatus.IN_REVIEW if item.reviewer_id else ReviewStatus.NONE


def replace_attempt(item: Item, ending: str) -> Attempt:
    """Start the item's next attempt, and return the row that keeps the last."""
    past = Attempt(
        item_id=item.pk, ending=str(ending), **{name: getattr(item, name) for name in ATTEMPT_COLUMNS}
    )
    item.attempt += 1
    item.worker_id = item.performer_id = item.started_at = item.ended_at = item.stored_error = None
    item.failure_kind = item.cause = item.lease_ms = item.lease_until = None
    return past
