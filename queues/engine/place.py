from typing import NamedTuple
from uuid import UUID

from queues.models import FailureKind, Item, Priority, State


class Place(NamedTuple):
    """Everything about an item that decides where it is counted."""

    queue_id: int
    group_id: int | None
    state: str
    priority: int | None = None
    failure_kind: str | None = None
    cause: int | None = None
    reviewer_id: UUID | None = None
    review_status: str | None = None

    @classmethod
    def of(cls, item: Item) -> "Place":
        return cls(*(getattr(item, name) for name in cls._fields))

    @property
    def counters(self) -> tuple[str, ...]:
        if self.state == State.READY and self.priority == Priority.HIGH:
            return ("n_ready", "n_prioritized")
        if self.state == State.FAILED and self.failure_kind == FailureKind.TIMEOUT:
            return ("n_failed", "n_timeout")
        return (f"n_{self.state}",)
