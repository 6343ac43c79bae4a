from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Q

from queues import codec
from queues.models.fields import NEVER, UNCHECKED, InstantField, WordField, to_micros
from queues.models.group import ItemGroup
from queues.models.keys import format_key
from queues.models.queue import Queue
from queues.models.trigger import Trigger
from queues.models.user import User
from queues.models.worker import Worker


class State(models.TextChoices):
    HELD = "held"
    BLOCKED = "blocked"
    DELAYED = "delayed"
    READY = "ready"
    ACTIVE = "active"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELED = "canceled"


UNSTARTED = (State.HELD, State.BLOCKED, State.DELAYED, State.READY)
UNFINISHED = (*UNSTARTED, State.ACTIVE)
FINAL = (State.COMPLETED, State.FAILED, State.CANCELED)


class Priority(models.IntegerChoices):
    HIGH = 0, "High"
    NORMAL = 1, "Normal"
    LOW = 2, "Low"


class Lane(models.TextChoices):
    """Who may claim an item. A claim reads one lane, so it never scans what it may not take."""

    WORKER = "w"
    ALONE = "a"
    PERFORMER = "p"


class FailureKind(models.TextChoices):
    BUSINESS = "business"
    APPLICATION = "application"
    TIMEOUT = "timeout"
    STALLED = "stalled"
    ABANDONED = "abandoned"
    DEPENDENCY = "dependency"


class OnChildFailure(models.TextChoices):
    WAIT = "wait"
    FAIL = "fail"
    IGNORE = "ignore"


class ReviewStatus(models.TextChoices):
    NONE = "None", "None"
    IN_REVIEW = "InReview", "In review"
    VERIFIED = "Verified", "Verified"
    RETRIED = "Retried", "Retried"


def rank_of(priority: int, due_at: datetime | None) -> int:
    """Priority, then due date, as one number to sort by."""
    return (priority << 50) + (1 << 49) + to_micros(due_at or NEVER) // 1000


class AttemptFields(models.Model):
    """What is known of one attempt. The current one lives on the item's row."""

    attempt = models.PositiveIntegerField(db_default=1)
    worker = models.ForeignKey(Worker, models.DO_NOTHING, null=True, related_name="+", **UNCHECKED)
    performer = models.ForeignKey(User, models.DO_NOTHING, null=True, related_name="+", **UNCHECKED)
    started_at = InstantField(null=True)
    ended_at = InstantField(null=True)
    reviewer = models.ForeignKey(User, models.DO_NOTHING, null=True, related_name="+", **UNCHECKED)
    review_status = models.CharField(max_length=8, choices=ReviewStatus, db_default="None")
    stored_error = models.BinaryField(null=True)

    class Meta:
        abstract = True

    @property
    def error(self) -> dict[str, str] | None:
        """`message` and `traceback`."""
        return codec.decode(self.stored_error)

    @property
    def duration_ms(self) -> float | None:
        if self.started_at is None or self.ended_at is None:
            return None
        return (self.ended_at - self.started_at).total_seconds() * 1000


class Item(AttemptFields):
    nonce = models.BigIntegerField()
    queue = models.ForeignKey(Queue, models.DO_NOTHING, related_name="items", **UNCHECKED)
    group = models.ForeignKey(ItemGroup, models.DO_NOTHING, null=True, related_name="items", **UNCHECKED)
    trigger = models.ForeignKey(Trigger, models.DO_NOTHING, null=True, related_name="items", **UNCHECKED)
    # Where the item stood in its group's file.
    line = models.PositiveIntegerField(null=True)
    state = WordField(max_length=9, choices=State)
    lane = WordField(max_length=1, choices=Lane)
    priority = models.PositiveSmallIntegerField(choices=Priority)
    rank = models.BigIntegerField()
    reference = models.CharField(max_length=128, null=True)
    dedup_key = models.CharField(max_length=4096, null=True)
    dedup_digest = models.BigIntegerField(null=True)
    created_at = InstantField()
    # When it may start, or came to be able to. NEVER while it follows a running item with its key.
    run_at = InstantField()
    defer_at = InstantField(null=True)
    due_at = InstantField(null=True)
    lease_ms = models.BigIntegerField(null=True)
    lease_until = InstantField(null=True)
    # Set on parents only.
    on_child_failure = models.CharField(max_length=6, choices=OnChildFailure, null=True)
    # A parent or a follow-up waits for this item.
    watched = models.BooleanField(db_default=False)
    version = models.PositiveIntegerField(db_default=1)
    # Moves when the idempotency key must change.
    revision = models.PositiveIntegerField(db_default=0)
    retries = models.PositiveSmallIntegerField(db_default=0)
    stalls = models.PositiveIntegerField(db_default=0)
    throttles = models.PositiveSmallIntegerField(db_default=0)
    dlq_retries = models.PositiveIntegerField(db_default=0)
    failure_kind = models.CharField(max_length=11, choices=FailureKind, null=True)
    cause = models.BigIntegerField(null=True)
    stored_content = models.BinaryField()
    stored_result = models.BinaryField(null=True)

    class Meta:
        # An item that simply succeeds touches the first two, and the third in a batch.
        indexes = [
            models.Index(
                fields=["queue", "lane", "rank", "id"], condition=Q(state="ready"), name="item_claim"
            ),
            models.Index(fields=["queue", "state", "id"], name="item_by_state"),
            models.Index(
                fields=["group", "state", "id"], condition=Q(group__isnull=False), name="item_by_group"
            ),
            models.Index(fields=["queue", "run_at", "id"], condition=Q(state="delayed"), name="item_due"),
            models.Index(
                fields=["queue", "id"], condition=Q(state="ready", priority=0), name="item_prioritized"
            ),
            models.Index(fields=["queue", "cause", "id"], condition=Q(state="failed"), name="item_by_cause"),
            models.Index(
                fields=["queue", "ended_at", "id"], condition=Q(state="failed"), name="item_by_failure"
            ),
            models.Index(
                fields=["queue", "review_status", "reviewer", "id"],
                condition=Q(state="failed"),
                name="item_by_review",
            ),
            models.Index(
                fields=["reference", "queue"], condition=Q(reference__isnull=False), name="item_by_reference"
            ),
            models.Index(
                fields=["dedup_digest", "state"],
                condition=Q(dedup_digest__isnull=False),
                name="item_by_dedup_key",
            ),
            models.Index(fields=["queue", "id"], condition=Q(watched=True), name="item_watched"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=~Q(state="failed") | Q(failure_kind__isnull=False), name="failed_item_has_a_kind"
            ),
            models.CheckConstraint(
                condition=~Q(state="active") | Q(started_at__isnull=False), name="active_item_has_started"
            ),
        ]

    def __str__(self) -> str:
        return self.reference or self.key

    @property
    def key(self) -> str:
        return format_key(self.pk, self.nonce)

    @property
    def unique_key(self) -> str:
        return format_key(self.pk, self.nonce, self.attempt)

    @property
    def content(self) -> dict[str, Any]:
        return codec.decode(self.stored_content)

    @property
    def result(self) -> Any:
        return codec.decode(self.stored_result)


# What to defer when loading many items.
PAYLOADS = ("stored_content", "stored_result", "stored_error")
