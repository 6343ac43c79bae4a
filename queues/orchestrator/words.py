"""Orchestrator's words for items, which its routes and the command line share."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import AfterValidator

from queues.errors import Invalid
from queues.inputs.base import JsonObject
from queues.models import FailureKind, State
from queues.models.item import UNSTARTED


class Status(StrEnum):
    NEW = "New"
    IN_PROGRESS = "InProgress"
    SUCCESSFUL = "Successful"
    FAILED = "Failed"
    ABANDONED = "Abandoned"
    RETRIED = "Retried"
    DELETED = "Deleted"


GIVEN_UP = [FailureKind.STALLED, FailureKind.ABANDONED]
FILTERS: dict[Status, dict[str, list[Any]]] = {
    Status.NEW: {"state": [state.value for state in UNSTARTED]},
    Status.IN_PROGRESS: {"state": [State.ACTIVE.value]},
    Status.SUCCESSFUL: {"state": [State.COMPLETED.value]},
    Status.FAILED: {
        "state": [State.FAILED.value],
        "failure_kind": [kind for kind in FailureKind if kind not in GIVEN_UP],
    },
    Status.ABANDONED: {"state": [State.FAILED.value], "failure_kind": GIVEN_UP},
    Status.DELETED: {"state": [State.CANCELED.value]},
}


def status_of(state: str, failure_kind: str | None) -> Status:
    """Of an item, or of an attempt in its history, where an earlier one has the state `retried`."""
    if state == State.FAILED:
        return Status.ABANDONED if failure_kind in GIVEN_UP else Status.FAILED
    return next((status for status, by in FILTERS.items() if state in by["state"]), Status.RETRIED)


def status_filter(status: str) -> dict[str, list[Any]]:
    """The fields of an `ItemFilter` that select the items with this status."""
    if status == Status.RETRIED:
        raise Invalid("Retried is the status of an earlier attempt. Find those in an item's history.")
    if status not in FILTERS:
        raise Invalid(f"An item's status is one of {', '.join(FILTERS)}.")
    return FILTERS[Status(status)]


def exception_type(failure_kind: str | None) -> str:
    return "BusinessException" if failure_kind == FailureKind.BUSINESS else "ApplicationException"


def _flat(content: dict[str, Any]) -> dict[str, Any]:
    for name, value in content.items():
        if isinstance(value, dict | list):
            raise ValueError(
                f"“{name[:100]}” holds an object or a list. Values must be text, numbers, booleans or null: "
                "write it as JSON text"
            )
    return content


FlatContent = Annotated[JsonObject, AfterValidator(_flat)]
