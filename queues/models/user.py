import uuid

from django.contrib.auth.models import AbstractUser
from django.db import models


class Theme(models.TextChoices):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    is_program = models.BooleanField(default=False, help_text="Works with tokens and never signs in.")
    theme = models.CharField(max_length=8, choices=Theme, default=Theme.SYSTEM)
    refresh_ms = models.PositiveIntegerField(default=3000)
    time_zone = models.CharField(max_length=64, default="UTC")
    # The one open link for setting a password. Only its secret's hash is stored.
    link_digest = models.CharField(max_length=64, null=True, unique=True, editable=False)
    link_expires_at = models.DateTimeField(null=True, editable=False)
    link_issuer = models.ForeignKey("self", models.PROTECT, null=True, related_name="+", editable=False)

    @property
    def is_invited(self) -> bool:
        return not (self.is_program or self.last_login or self.has_usable_password())
