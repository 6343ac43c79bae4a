from uuid import uuid4

from django.db import models

from queues.models.counts import Counts
from queues.models.fields import InstantField
from queues.models.queue import Queue


class ItemGroup(Counts):
    """Items that are counted, held and stopped together. Only the engine writes this row."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="groups")
    label = models.CharField(max_length=255)
    # Items waiting in chunks, and those that have entered the queue from them.
    staged = models.BigIntegerField(default=0)
    entered = models.BigIntegerField(default=0)
    # What retention took out of each counter.
    removed = models.JSONField(default=dict)
    # While set, only this many items may run and the rest are held.
    trial_size = models.BigIntegerField(null=True)
    paused = models.BooleanField(default=False)
    # Set while the items are on their way to the group's new queue.
    moving_from = models.ForeignKey(Queue, models.PROTECT, null=True, related_name="+")
    # By state, the last item that this pass of the move has taken.
    moved_through = models.JSONField(default=dict)
    # The items have yet to catch up with the flags.
    behind = models.BooleanField(default=False)
    created_at = InstantField()
    accepted_at = InstantField(null=True)
    started_at = InstantField(null=True)
    stopped_at = InstantField(null=True)
    finished_at = InstantField(null=True)
    # The totals at the moment of finishing, and the last time that they moved since.
    final_totals = models.JSONField(null=True)
    changed_at = InstantField(null=True)
    # It finished or changed, and its owner has yet to take note.
    has_news = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=models.Q(behind=True), name="group_behind"),
            models.Index(fields=["id"], condition=models.Q(has_news=True), name="group_news"),
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def is_open(self) -> bool:
        """It has work to pause or stop. Retries give a finished group some again."""
        return not self.stopped_at and (not self.finished_at or self.n_unfinished > 0)

    @property
    def holding(self) -> bool:
        return self.paused or self.moving_from_id is not None

    @property
    def totals(self) -> dict[str, int]:
        """Every item ever accepted, each in at most one outcome, whatever retention has removed."""
        completed, failed, timeout, canceled = (
            getattr(self, counter) + self.removed.get(counter, 0)
            for counter in ("n_completed", "n_failed", "n_timeout", "n_canceled")
        )
        return {
            "requested": self.entered + self.staged if self.accepted_at else 0,
            "completed": completed,
            "failed": failed - timeout,
            "timeout": timeout,
            "canceled": canceled,
        }


class StagedChunk(models.Model):
    """Some of a group's items, stored outside all counts and lists until the group is accepted."""

    group = models.ForeignKey(ItemGroup, models.CASCADE, related_name="chunks")
    size = models.PositiveIntegerField()
    stored_items = models.BinaryField()


class ReservedReference(models.Model):
    """A unique reference without an item: its row is still staged, or retention has removed it."""

    queue = models.ForeignKey(Queue, models.CASCADE, db_index=False, related_name="+")
    reference = models.CharField(max_length=128)
    chunk = models.ForeignKey(StagedChunk, models.CASCADE, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["queue", "reference"], name="reference_reserved")]
