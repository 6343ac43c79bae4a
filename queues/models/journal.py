from typing import Any

from django.db import models
from django.utils import timezone

from queues import codec
from queues.models.folder import Folder
from queues.models.queue import Queue
from queues.models.user import User


class JournalEntry(models.Model):
    """Who did what. It outlives its subject, so it keeps names as they were."""

    at = models.DateTimeField(default=timezone.now)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=64)
    subject = models.CharField(max_length=255)
    # An entry is seen by those who see its queue or its folder. One with neither is for superusers.
    queue = models.ForeignKey(Queue, models.SET_NULL, null=True, related_name="+", db_index=False)
    folder = models.ForeignKey(Folder, models.SET_NULL, null=True, related_name="+", db_index=False)
    item_id = models.BigIntegerField(null=True, db_index=True)
    stored_details = models.BinaryField(null=True)

    class Meta:
        verbose_name_plural = "journal"
        indexes = [
            models.Index(fields=["queue", "id"], name="journal_by_queue"),
            models.Index(fields=["folder", "id"], name="journal_by_folder"),
        ]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"

    @property
    def details(self) -> dict[str, Any]:
        """Free facts about the action. A change has `before` and `after`."""
        return codec.decode(self.stored_details) or {}
