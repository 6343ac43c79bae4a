from datetime import timedelta

from django.db import models
from django.utils import timezone

from queues.models.user import User

KEY_CHARS = 255
REMEMBERED_FOR = timedelta(hours=24)


class IdempotentRequest(models.Model):
    """A POST that carried an Idempotency-Key. It has no status until it has been answered."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=KEY_CHARS)
    fingerprint = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    status = models.PositiveSmallIntegerField(null=True)
    # Always sealed: a reply may hold an encrypted queue's content, or a secret.
    stored_reply = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="idempotency_key_once")]
