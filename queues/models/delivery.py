from uuid import uuid4

from django.db import models

from queues import codec
from queues.models.fields import InstantField
from queues.models.group import ItemGroup
from queues.models.queue import Queue


class Delivery(models.Model):
    """One webhook in the outbox. It is signed with its queue's secret at each try."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="deliveries")
    group = models.ForeignKey(ItemGroup, models.CASCADE, null=True, related_name="deliveries")
    type = models.CharField(max_length=64)
    # The host and port. The rest of a URL is often its only secret, so the whole is sealed.
    receiver = models.CharField(max_length=300)
    stored_url = models.BinaryField()
    stored_body = models.BinaryField()
    created_at = InstantField()
    # Unset once it has arrived or been given up. During a try it is the end of that try's lease.
    next_try_at = InstantField(null=True)
    retry_until = InstantField()
    # Failed tries since it was written or last redelivered.
    failures = models.PositiveIntegerField(default=0)
    delivered_at = InstantField(null=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(
                fields=["next_try_at"], condition=models.Q(next_try_at__isnull=False), name="delivery_due"
            ),
            models.Index(fields=["queue"], condition=models.Q(failures__gt=0), name="delivery_failing"),
        ]

    def __str__(self) -> str:
        return f"{self.type} to {self.receiver}"

    @property
    def webhook_id(self) -> str:
        return f"msg_{self.uuid.hex}"

    @property
    def url(self) -> str:
        return codec.decode(self.stored_url)

    @property
    def status(self) -> str:
        if self.next_try_at:
            return "retrying" if self.failures else "pending"
        return "failed" if self.failures else "delivered"


class DeliveryTry(models.Model):
    delivery = models.ForeignKey(Delivery, models.CASCADE, related_name="tries")
    at = InstantField()
    duration_ms = models.PositiveIntegerField()
    # Unset when no reply came.
    status_code = models.PositiveSmallIntegerField(null=True)
    summary = models.CharField(max_length=500)

    class Meta:
        ordering = ["id"]

    @property
    def succeeded(self) -> bool:
        return self.status_code is not None and 200 <= self.status_code < 300
