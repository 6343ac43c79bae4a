from typing import Any
from uuid import uuid4

from django.db import models
from django.utils import timezone

from queues import codec
from queues.models.folder import Folder


class TriggerKind(models.TextChoices):
    HTTP = "http", "HTTP"
    PYTHON = "python"
    COMMAND = "command"


class Trigger(models.Model):
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    name = models.CharField(max_length=128)
    kind = models.CharField(max_length=8, choices=TriggerKind, default=TriggerKind.HTTP)
    description = models.TextField(blank=True)
    folder = models.ForeignKey(Folder, models.PROTECT, related_name="triggers")
    url = models.TextField(blank=True)
    method = models.CharField(max_length=8, default="POST")
    stored_headers = models.BinaryField(null=True)
    stored_body = models.BinaryField(null=True)
    timeout_ms = models.BigIntegerField(default=300_000)
    repeatable = models.BooleanField(default=True)
    exempt = models.BooleanField(default=False, help_text="A superuser saved the URL, so it may be private.")
    version = models.PositiveIntegerField(default=1, help_text="Workers reload a trigger when this moves.")
    created_at = models.DateTimeField(default=timezone.now)
    # A deleted trigger keeps its row, since finished items and batches still name it.
    deleted_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["folder", "name"],
                condition=models.Q(kind="http", deleted_at=None),
                name="trigger_name_in_folder",
            ),
            models.UniqueConstraint(fields=["name"], condition=~models.Q(kind="http"), name="declared_once"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def public_id(self) -> str:
        return str(self.uuid) if self.kind == TriggerKind.HTTP else self.name

    @property
    def headers(self) -> dict[str, str]:
        return codec.decode(self.stored_headers) or {}

    @headers.setter
    def headers(self, headers: dict[str, str]) -> None:
        self.stored_headers = codec.encode(headers, encrypted=True) if headers else None

    @property
    def body(self) -> Any:
        return codec.decode(self.stored_body)

    @body.setter
    def body(self, template: Any) -> None:
        self.stored_body = None if template is None else codec.encode(template, encrypted=False)
