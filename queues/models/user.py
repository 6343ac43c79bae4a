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
