from typing import Any
from uuid import uuid4

from django.db import models
from django.utils import timezone

from queues import codec
from queues.models.user import User


class BulkStatus(models.TextChoices):
    SELECTING = "selecting"
    UNCONFIRMED = "unconfirmed"
    RUNNING = "running"
    DONE = "done"
    STOPPED = "stopped"
    FAILED = "failed"


BUSY = (BulkStatus.SELECTING, BulkStatus.RUNNING)
ENDED = (BulkStatus.DONE, BulkStatus.STOPPED, BulkStatus.FAILED)


class BulkAction(models.Model):
    """An operation on many items. Its selection is fixed in chunks before anyone confirms it."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    kind = models.CharField(max_length=32)
    # With no user, the actor is the server itself.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    actor = models.CharField(max_length=150)
    status = models.CharField(max_length=11, choices=BulkStatus, default=BulkStatus.SELECTING)
    stored_filter = models.BinaryField(null=True)
    stored_parameters = models.BinaryField(null=True)
    # While selecting: only items below this id are still to be looked at.
    cursor = models.BigIntegerField(null=True)
    queue_ids = models.JSONField(default=list)
    total = models.BigIntegerField(default=0)
    by_state = models.JSONField(default=dict)
    # Matches that never entered the selection, and selected items passed over later, counted by reason.
    left_out = models.JSONField(default=dict)
    skipped = models.JSONField(default=dict)
    skipped_keys = models.JSONField(default=list)
    # What the confirmation showed as depending on the selection, and how many such items were deleted.
    shown_dependent_ids = models.JSONField(null=True)
    dependents_deleted = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    confirmed_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["status", "created_at"], name="bulk_action_by_status")]

    def __str__(self) -> str:
        return f"{self.kind} {self.total:,} items"

    @property
    def parameters(self) -> dict[str, Any]:
        return codec.decode(self.stored_parameters) or {}

    @parameters.setter
    def parameters(self, values: dict[str, Any]) -> None:
        self.stored_parameters = codec.encode(values, encrypted=True) if values else None

    @property
    def n_skipped(self) -> int:
        return sum(self.skipped.values())

    @property
    def is_busy(self) -> bool:
        return self.status in BUSY


class BulkChunk(models.Model):
    """One step's items as `[id, attempt, state]`, newest first. The step that handles it deletes it."""

    action = models.ForeignKey(BulkAction, models.CASCADE, related_name="chunks")
    seen = models.JSONField()
