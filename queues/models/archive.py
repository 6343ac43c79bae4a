"""What retention keeps, and how far it has come."""

from collections.abc import Iterator
from uuid import uuid4

from django.db import models

from queues import stored_files
from queues.models.fields import EPOCH, InstantField
from queues.models.group import ItemGroup
from queues.models.queue import Queue


class Rule(models.TextChoices):
    FINISHED = "finished", "Finished items"
    STALE = "stale", "Stale items"
    DLQ_AGE = "dlqMaxAge", "DLQ max age"
    DLQ_ENTRIES = "dlqMaxEntries", "DLQ max entries"
    DLQ_RETRY = "dlqAutoRetry", "DLQ auto-retry"


class Archive(models.Model):
    """A file of items that have left the database. It outlives its queue."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    queue = models.ForeignKey(Queue, models.SET_NULL, null=True, related_name="archives", db_index=False)
    queue_code = models.CharField(max_length=140)
    rule = models.CharField(max_length=13, choices=Rule)
    sealed = models.BooleanField()
    # Some of its items now belong to an encrypted queue. Cleared once the plain file is gone.
    to_seal = models.BooleanField(default=False)
    created_at = InstantField()
    # Cleared by the transaction that removes the items. Until then the file counts for nothing.
    draft = models.BooleanField(default=True)
    count = models.PositiveIntegerField(default=0)
    # Of the download, which is compressed and not sealed.
    size = models.BigIntegerField(default=0)
    first_added_at = InstantField(null=True)
    last_added_at = InstantField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "id"], name="archive_by_queue"),
            models.Index(fields=["created_at"], condition=models.Q(draft=True), name="archive_draft"),
            models.Index(fields=["id"], condition=models.Q(to_seal=True), name="archive_to_seal"),
        ]

    def __str__(self) -> str:
        return f"{self.queue_code}-{self.created_at:%Y-%m-%d}-{self.pk}.jsonl.gz"

    @property
    def plain_path(self) -> str:
        return f"archives/{self.created_at:%Y-%m}/{self.uuid}.jsonl.gz"

    @property
    def sealed_path(self) -> str:
        return f"{self.plain_path}.sealed"

    @property
    def path(self) -> str:
        return self.sealed_path if self.sealed else self.plain_path

    def chunks(self) -> Iterator[bytes]:
        # It may have been sealed since this row was read.
        self.sealed = self.sealed or Archive.objects.filter(pk=self.pk, sealed=True).exists()
        return stored_files.read(self.path, sealed=self.sealed)


class ArchivedPart(models.Model):
    """An archive holds some of a group's items, from this one on."""

    archive = models.ForeignKey(Archive, models.CASCADE, related_name="parts")
    group = models.ForeignKey(ItemGroup, models.CASCADE, related_name="archived_parts")
    first_item_id = models.BigIntegerField()


class Sweep(models.Model):
    """One rule's passes over one queue. A pass goes through the items in steps, and survives a crash."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="sweeps", db_index=False)
    rule = models.CharField(max_length=13, choices=Rule)
    steps = models.BigIntegerField(default=0)
    # The queue as the pass found it. Other settings start a new pass.
    version = models.PositiveIntegerField(default=0)
    setting = models.BigIntegerField(default=0)
    event_last = models.BigIntegerField(default=0)
    # The pass under way: the state and the item that it has reached, and what it has seen.
    state = models.CharField(max_length=9, default="")
    after = models.BigIntegerField(default=0)
    after_ended_at = InstantField(default=EPOCH)
    started_at = InstantField(default=EPOCH)
    soonest_at = InstantField(default=EPOCH)
    passed_over = models.BigIntegerField(default=0)
    skipping = models.JSONField(default=dict)
    # The next pass is due at the first time, or at the second if the queue has had an event.
    due_at = InstantField(default=EPOCH)
    news_at = InstantField(default=EPOCH)
    # The last whole pass, and how many items it skipped for each reason.
    ended_at = InstantField(null=True)
    skipped = models.JSONField(default=dict)
    # Why the last step failed, if it did.
    error = models.TextField(default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "rule"], name="sweep_once")]
