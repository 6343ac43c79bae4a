from django.db import models

from queues import codec
from queues.models.fields import InstantField
from queues.models.queue import Queue
from queues.models.trigger import Trigger


class AlertKind(models.TextChoices):
    READY = "ready", "Ready items"
    OLDEST_WAIT = "oldest-wait", "Oldest wait"
    FAILURE_RATE = "failure-rate", "Failure rate"
    OVERDUE = "overdue", "Overdue items"
    NO_WORKER = "no-worker", "No worker"
    BREAKER = "breaker", "Breaker open"


class WebhookFormat(models.TextChoices):
    PLAIN = "plain", "Plain JSON"
    SLACK = "slack", "Slack"


# Until a queue has a rule of its own for a kind.
DEFAULTS: dict[str, dict[str, int]] = {
    AlertKind.READY: {"enabled": False, "threshold": 1000},
    AlertKind.OLDEST_WAIT: {"enabled": False, "threshold": 900_000},
    AlertKind.FAILURE_RATE: {"enabled": False, "threshold": 10},
    AlertKind.OVERDUE: {"enabled": False, "threshold": 0},
    # Long enough for workers to restart.
    AlertKind.NO_WORKER: {"enabled": True, "for_ms": 30_000},
    AlertKind.BREAKER: {"enabled": True},
}


class AlertRule(models.Model):
    queue = models.ForeignKey(Queue, models.CASCADE, db_index=False, related_name="alert_rules")
    kind = models.CharField(max_length=16, choices=AlertKind)
    enabled = models.BooleanField()
    # Items, milliseconds or percent, by kind. Unset for the kinds that measure nothing.
    threshold = models.BigIntegerField(null=True)
    for_ms = models.BigIntegerField(default=0)
    emails = models.JSONField(default=list)
    stored_webhook_url = models.BinaryField(null=True)
    webhook_format = models.CharField(max_length=8, choices=WebhookFormat, default="plain")
    trigger = models.ForeignKey(Trigger, models.SET_NULL, null=True, related_name="alert_rules")
    version = models.PositiveIntegerField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "kind"], name="alert_rule_once")]

    def __str__(self) -> str:
        return AlertKind(self.kind).label

    @classmethod
    def default(cls, queue_id: int, kind: str) -> "AlertRule":
        return cls(queue_id=queue_id, kind=kind, **DEFAULTS[kind])

    @property
    def webhook_url(self) -> str | None:
        return codec.decode(self.stored_webhook_url)

    @webhook_url.setter
    def webhook_url(self, url: str | None) -> None:
        self.stored_webhook_url = codec.encode(url, encrypted=True) if url else None


class AlertQuerySet(models.QuerySet["Alert"]):
    def open(self) -> "AlertQuerySet":
        return self.filter(cleared_at=None)

    def firing(self) -> "AlertQuerySet":
        return self.open().filter(fired_at__isnull=False)


class Alert(models.Model):
    """One stretch of time in which a rule's condition held. It fires once it has lasted long enough."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="alerts")
    kind = models.CharField(max_length=16, choices=AlertKind)
    message = models.CharField(max_length=300)
    began_at = InstantField()
    fired_at = InstantField(null=True)
    cleared_at = InstantField(null=True)
    # Why one of its actions could not be started.
    fault = models.CharField(max_length=500, default="")

    objects = AlertQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["queue", "kind"], condition=models.Q(cleared_at=None), name="alert_open_once"
            )
        ]


class AlertEmail(models.Model):
    """A message that has yet to reach the mail server."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="unsent_emails")
    recipient = models.CharField(max_length=254)
    subject = models.CharField(max_length=300)
    body = models.TextField()
    created_at = InstantField()
    # Unset once it has been given up. During a try it is the end of that try's lease.
    next_try_at = InstantField(null=True)
    failures = models.PositiveIntegerField(default=0)
    error = models.CharField(max_length=500, default="")
