from datetime import datetime, timedelta

from django.db import models

from queues.models.fields import InstantField

SILENT_AFTER = timedelta(seconds=10)


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self, now: datetime) -> "WorkerQuerySet":
        return self.filter(stopped=False, heartbeat_at__gt=now - SILENT_AFTER)


class Worker(models.Model):
    """One process of a Celery worker."""

    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    slots = models.PositiveIntegerField()
    draining = models.BooleanField(default=False)
    stopped = models.BooleanField(default=False)
    started_at = InstantField()
    heartbeat_at = InstantField()

    objects = WorkerQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["id"], condition=models.Q(stopped=False), name="worker_running")]

    def __str__(self) -> str:
        return f"{self.host}:{self.pid}"


class Pulse(models.Model):
    """The one row on which upkeep shows that it runs."""

    beat_at = InstantField()
    # Silences as [end, length] in microseconds, each shorter than the one before.
    gaps = models.JSONField(default=list)
