"""The tools' words for a queue's priority and a run's status."""

from typing import Any

from queues.models import FailureKind, State
from queues.models.item import UNSTARTED

HIGHEST, LOWEST = 1, 10
STEP = 100
OWN_STATUS = {FailureKind.BUSINESS: "FAILED", FailureKind.TIMEOUT: "TIMEOUT"}

# Each status as the fields of an `ItemFilter`.
RUN_FILTERS: dict[str, dict[str, list[Any]]] = {
    "PENDING": {"state": list(UNSTARTED)},
    "RUNNING": {"state": [State.ACTIVE]},
    "COMPLETE": {"state": [State.COMPLETED]},
    **{status: {"state": [State.FAILED], "failure_kind": [kind]} for kind, status in OWN_STATUS.items()},
    "ERROR": {"state": [State.FAILED], "failure_kind": [k for k in FailureKind if k not in OWN_STATUS]},
    "CANCELED": {"state": [State.CANCELED]},
}


def run_status(state: str, failure_kind: str | None) -> str:
    return next(
        status
        for status, by in RUN_FILTERS.items()
        if state in by["state"] and failure_kind in by.get("failure_kind", [failure_kind])
    )


def stored_priority(priority: int) -> int:
    return (LOWEST - priority) * STEP


def told_priority(stored: int) -> int:
    return max(LOWEST - round(stored / STEP), HIGHEST)
