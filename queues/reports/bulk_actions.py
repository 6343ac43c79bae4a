from datetime import datetime
from uuid import UUID

from queues.models import BulkAction
from queues.reports.shape import Shape


class BulkActionShape(Shape):
    id: UUID
    kind: str
    status: str
    total: int
    by_state: dict[str, int]
    left_out: dict[str, int]
    done: int
    dependents_deleted: int
    skipped: dict[str, int]
    skipped_keys: list[str]
    error: str | None
    created: datetime
    ended: datetime | None

    @classmethod
    def of(cls, action: BulkAction) -> "BulkActionShape":
        return cls(
            id=action.uuid,
            kind=action.kind,
            status=action.status,
            total=action.total,
            by_state=action.by_state,
            left_out=action.left_out,
            done=action.done,
            dependents_deleted=action.dependents_deleted,
            skipped=action.skipped,
            skipped_keys=action.skipped_keys,
            error=action.error or None,
            created=action.created_at,
            ended=action.ended_at,
        )
