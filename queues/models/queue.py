from typing import Any
from uuid import uuid4

from django.db import models
from django.utils import timezone

from queues import codec
from queues.models.counts import Counts
from queues.models.fields import InstantField
from queues.models.folder import Folder
from queues.models.trigger import Trigger


class Hold(models.TextChoices):
    MANUAL = "manual"
    SCHEDULE = "schedule"
    PARENT = "parent"
    BREAKER = "breaker"


class RetentionAction(models.TextChoices):
    ARCHIVE = "Archive"
    DELETE = "Delete"
    NONE = "None"


class QueueState(Counts):
    """The part of a queue's row that only the engine writes."""

    paused_at = InstantField(null=True, editable=False)
    paused_by = models.CharField(max_length=150, default="", editable=False)
    pause_reason = models.CharField(max_length=500, default="", editable=False)
    schedule_hold = models.BooleanField(default=False, editable=False)
    parent_hold = models.BooleanField(default=False, editable=False)
    breaker_streak = models.BigIntegerField(default=0, editable=False)
    breaker_opened_at = InstantField(null=True, editable=False)
    breaker_probe_at = InstantField(null=True, editable=False)
    # The item whose failure opened the breaker, or was its last probe.
    breaker_item_id = models.BigIntegerField(null=True, editable=False)
    # After a streak of 429s nothing starts until this time, and for a while no more run than these slots.
    throttle_streak = models.BigIntegerField(default=0, editable=False)
    throttled_until = InstantField(null=True, editable=False)
    throttle_slots = models.BigIntegerField(default=0, editable=False)
    # The earliest time at which a worker's turn could do something here.
    wake_at = InstantField(null=True, editable=False)
    next_due_at = InstantField(null=True, editable=False)
    # A promotion under way: how many are left, and the last item that existed when it was asked.
    promote_left = models.BigIntegerField(default=0, editable=False)
    promote_through = models.BigIntegerField(default=0, editable=False)
    # By lane, a (rank, id) that no ready item precedes. A lane with no entry is empty.
    heads = models.JSONField(default=dict, editable=False)
    claims = models.BigIntegerField(default=0, editable=False)
    last_claim_at = InstantField(null=True, editable=False)
    performer_seen_at = InstantField(null=True, editable=False)
    rate_next_at = InstantField(null=True, editable=False)
    # Queues that hold parents of this queue's items. They are locked along with it.
    linked_ids = models.JSONField(default=list, editable=False)
    # The queue's events are those numbered above the floor, up to the last.
    event_floor = models.BigIntegerField(default=0, editable=False)
    event_last = models.BigIntegerField(default=0, editable=False)
    # Drawn afresh whenever the engine writes this row, or the queue's groups or buckets.
    stamp = models.BigIntegerField(default=0, editable=False)

    class Meta:
        abstract = True

    @property
    def holds(self) -> list[str]:
        reasons = (self.paused_at, self.schedule_hold, self.parent_hold, self.breaker_opened_at)
        return [hold for hold, reason in zip(HOLDS, reasons, strict=True) if reason]


HOLDS = Hold.values
STATE_FIELDS = tuple(field.name for field in QueueState._meta.fields)
HOLD_FIELDS = ("paused_at", "schedule_hold", "parent_hold", "breaker_opened_at")


def is_held(relation: str) -> models.Q:
    """For a query on rows that name a queue in this field."""
    holds = {
        "paused_at__isnull": False,
        "schedule_hold": True,
        "parent_hold": True,
        "breaker_opened_at__isnull": False,
    }
    return models.Q(
        *((f"{relation}__{lookup}", value) for lookup, value in holds.items()), _connector=models.Q.OR
    )


class Queue(QueueState):
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    name = models.CharField(max_length=128)
    code = models.CharField(max_length=140, unique=True)
    description = models.TextField(blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    folder = models.ForeignKey(Folder, models.PROTECT, related_name="queues")
    shared_with = models.ManyToManyField(Folder, blank=True, related_name="shared_queues")
    parent = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="children")
    is_default = models.BooleanField(default=False)
    is_compute_default = models.BooleanField(default=False)
    trigger = models.ForeignKey(Trigger, models.PROTECT, null=True, blank=True, related_name="queues")
    priority = models.PositiveSmallIntegerField(default=500)
    encrypted = models.BooleanField(default=False)
    enforce_unique_reference = models.BooleanField(default=False)
    cooldown_ms = models.BigIntegerField(default=0)

    concurrency_limit = models.BigIntegerField(null=True, blank=True, default=10)
    rate_limit = models.BigIntegerField(null=True, blank=True)
    rate_window_ms = models.BigIntegerField(default=1000)
    rate_expires_at = InstantField(null=True, blank=True)
    breaker_threshold = models.BigIntegerField(null=True, blank=True, default=25)

    max_retries = models.PositiveSmallIntegerField(default=0)
    auto_retry = models.BooleanField(default=True)
    retry_delay_ms = models.BigIntegerField(default=1000)

    stall_enabled = models.BooleanField(default=True)
    stall_interval_ms = models.BigIntegerField(default=30_000)
    max_stalls = models.BigIntegerField(default=3)
    grace_period_ms = models.BigIntegerField(default=5000)

    dlq_auto_retry = models.BooleanField("DLQ auto-retry", default=False)
    dlq_retry_interval_ms = models.BigIntegerField("DLQ retry interval (ms)", default=3_600_000)
    dlq_max_auto_retries = models.BigIntegerField("DLQ max auto-retries", default=3)
    dlq_max_age_ms = models.BigIntegerField("DLQ max age (ms)", null=True, blank=True)
    dlq_max_entries = models.BigIntegerField("DLQ max entries", null=True, blank=True)

    retention_action = models.CharField(max_length=8, choices=RetentionAction, default="Archive")
    retention_days = models.PositiveIntegerField(default=30)
    stale_retention_action = models.CharField(max_length=8, choices=RetentionAction, default="Archive")
    stale_retention_days = models.PositiveIntegerField(default=180)

    stored_webhook_secret = models.BinaryField(null=True)
    version = models.PositiveIntegerField(default=1, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    creator = models.CharField(max_length=150, editable=False)
    modified_at = models.DateTimeField(default=timezone.now, editable=False)
    modifier = models.CharField(max_length=150, editable=False)
    # From this moment the queue is invisible, takes nothing and starts nothing. Its items follow in steps.
    deleted_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        indexes = [
            models.Index(fields=["wake_at"], condition=models.Q(wake_at__isnull=False), name="queue_awake")
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["folder", "name"], condition=models.Q(deleted_at=None), name="queue_name_in_folder"
            ),
            models.UniqueConstraint(
                fields=["is_default"], condition=models.Q(is_default=True), name="one_default_queue"
            ),
            models.UniqueConstraint(
                fields=["is_compute_default"],
                condition=models.Q(is_compute_default=True),
                name="one_compute_default_queue",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, **options: Any) -> None:
        """Writes the configuration only: this copy's counters may be stale."""
        if not self._state.adding:
            fields = [f.name for f in self._meta.concrete_fields if not f.primary_key]
            options["update_fields"] = set(options.get("update_fields") or fields) - set(STATE_FIELDS)
        super().save(**options)

    @property
    def folders(self) -> list[Folder]:
        """Its own first."""
        return [self.folder, *(self.shared_with.all() if self.pk else ())]

    @property
    def webhook_secret(self) -> str:
        return codec.decode(self.stored_webhook_secret)

    @webhook_secret.setter
    def webhook_secret(self, secret: str) -> None:
        self.stored_webhook_secret = codec.encode(secret, encrypted=True)
