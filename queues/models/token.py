from uuid import uuid4

from django.db import models
from django.utils import timezone

from queues.models.user import User


class ApiToken(models.Model):
    """Only the secret's hash is stored."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    # Who saw the secret. Nobody, for a token made on the command line.
    issuer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", editable=False)
    name = models.CharField(max_length=128, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(max_length=12, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"
