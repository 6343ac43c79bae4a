from collections.abc import Iterator
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import models

from batches.inputs import BatchSettings
from batches.intake import Problem
from batches.models.upload import Upload
from queues import codec
from queues.models import ItemGroup, Queue, Trigger
from queues.models.fields import UNCHECKED, InstantField


class Status(models.TextChoices):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETE = "complete"
    CANCELED = "canceled"


class Reader(models.TextChoices):
    """Who is reading the file. A batch that a request is reading is in no list, and may yet vanish."""

    NOBODY = ""
    REQUEST = "request"
    BACKGROUND = "background"


class BatchManager(models.Manager["Batch"]):
    def get_queryset(self) -> models.QuerySet["Batch"]:
        return super().get_queryset().select_related("group__queue", "trigger", "on_done_trigger")


class Batch(models.Model):
    """A group of items, the file that they came from, and what happens when they are done.

    All that quotes the file is sealed on any queue, since a batch can move to an encrypted one.
    """

    group = models.OneToOneField(ItemGroup, models.CASCADE, related_name="batch")
    trigger = models.ForeignKey(Trigger, models.DO_NOTHING, null=True, related_name="+", **UNCHECKED)
    on_done_trigger = models.ForeignKey(Trigger, models.DO_NOTHING, null=True, related_name="+", **UNCHECKED)
    creator = models.CharField(max_length=150)
    batch_size = models.PositiveIntegerField(default=1)
    stored_settings = models.BinaryField()
    archived = models.BooleanField(default=False)
    deleted_at = InstantField(null=True)

    file_name = models.CharField(max_length=255)
    file_digest = models.CharField(max_length=64, db_index=True)
    stored_headers = models.BinaryField(null=True)
    # The file while it is needed, or else where it is to be fetched from.
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="batches")
    stored_file_url = models.BinaryField(null=True)
    # The upload or the keyed request that made it, so that repeating either leads to this batch.
    upload_uuid = models.UUIDField(null=True, unique=True)

    reader = models.CharField(max_length=10, choices=Reader, blank=True)
    lease_until = InstantField()
    # How often the reading was begun. Only the latest reader may write.
    readings = models.PositiveIntegerField(default=0)
    # Those that count against the file, the one under way included. A missing key is not its fault.
    broken_readings = models.PositiveIntegerField(default=0)
    entries_read = models.BigIntegerField(default=0)
    read_fraction = models.FloatField(default=0)
    rows = models.BigIntegerField(default=0)
    rows_skipped = models.BigIntegerField(default=0)
    # The first line that was not read, when a problem ended the reading.
    cut_at_line = models.BigIntegerField(null=True)
    stored_error = models.BinaryField(null=True)

    # The totals of the last webhook. Unset until the completion action has been taken.
    reported_totals = models.JSONField(null=True)
    unreported_since = InstantField(null=True)
    update_due_at = InstantField(null=True)
    on_done_key = models.CharField(max_length=36, blank=True)

    objects = BatchManager()

    class Meta:
        verbose_name_plural = "batches"
        indexes = [
            models.Index(fields=["reader"], condition=models.Q(reader__gt=""), name="batch_being_read"),
            models.Index(
                fields=["update_due_at"],
                condition=models.Q(update_due_at__isnull=False),
                name="batch_update_due",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/batches/{self.uuid}"

    @property
    def uuid(self) -> UUID:
        return self.group.uuid

    @property
    def name(self) -> str:
        return self.group.label

    @property
    def queue(self) -> Queue:
        return self.group.queue

    @cached_property
    def settings(self) -> BatchSettings:
        return BatchSettings.model_validate(codec.decode(self.stored_settings))

    @property
    def headers(self) -> list[str]:
        return codec.decode(self.stored_headers) or []

    @property
    def error(self) -> str | None:
        return codec.decode(self.stored_error)

    @property
    def status(self) -> Status:
        if self.group.stopped_at:
            return Status.CANCELED
        if self.group.finished_at:
            return Status.RUNNING if self.group.n_unfinished else Status.COMPLETE
        return Status.RUNNING if self.group.started_at else Status.PENDING

    @property
    def is_open(self) -> bool:
        return self.group.is_open

    @property
    def importing(self) -> bool:
        return bool(self.group.staged) if self.group.accepted_at else not self.group.stopped_at

    @property
    def on_trial(self) -> bool:
        size = self.group.trial_size
        return size is not None and size < self.group.totals["requested"]

    def skipped_rows(self) -> Iterator[Problem]:
        for pk in list(self.skipped.order_by("id").values_list("id", flat=True)):
            yield from (Problem(*row) for row in codec.decode(self.skipped.get(pk=pk).stored_rows))

    def change(self, **values: Any) -> None:
        """Write these fields alone: the reader, upkeep and people each keep their own."""
        Batch.objects.filter(pk=self.pk).update(**values)
        for name, value in values.items():
            setattr(self, name, value)


class SkippedRows(models.Model):
    """Some of the rows that were left out, each as its line, cause and cells."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="skipped")
    stored_rows = models.BinaryField()

    class Meta:
        verbose_name_plural = "skipped rows"
