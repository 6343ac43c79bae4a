"""What the engine records about a queue as its items move."""

from datetime import timedelta

from django.db import models

from queues.models.fields import UNCHECKED, InstantField
from queues.models.group import ItemGroup
from queues.models.item import FailureKind, ReviewStatus
from queues.models.queue import Queue
from queues.models.user import User

# Further back, only a queue's hours are kept, and stats count whole hours.
MINUTES_KEPT = timedelta(days=90)


class Event(models.Model):
    """One thing that happened in one transaction, to the queue or to `count` of its items."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="events", **UNCHECKED)
    number = models.BigIntegerField()
    at = InstantField()
    kind = models.CharField(max_length=32)
    count = models.PositiveIntegerField()
    first_item_id = models.BigIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["queue", "number"], name="event_in_order")]


class Span(models.IntegerChoices):
    MINUTE = 60
    HOUR = 3600


class Bucket(models.Model):
    """A minute or an hour of a queue. `engine.metrics` names what `details` holds."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="buckets", **UNCHECKED)
    span = models.PositiveSmallIntegerField(choices=Span)
    start = InstantField()
    added = models.BigIntegerField()
    completed = models.BigIntegerField()
    failed = models.BigIntegerField()
    details = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "span", "start"], name="bucket_once")]


class FailureTally(models.Model):
    """How many failed items share these values. Review counts are sums of these rows."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="failure_tallies", **UNCHECKED)
    group = models.ForeignKey(ItemGroup, models.CASCADE, null=True, related_name="failure_tallies")
    failure_kind = models.CharField(max_length=11, choices=FailureKind)
    cause = models.BigIntegerField()
    reviewer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    review_status = models.CharField(max_length=8, choices=ReviewStatus)
    count = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["queue", "cause"], name="tally_by_cause")]


class RateClaim(models.Model):
    """The queue's claims numbered above `after`, up to the next row's, were made at this time."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="+", **UNCHECKED)
    at = InstantField()
    after = models.BigIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["queue", "at", "after"], name="rate_claim_by_time"),
            models.Index(fields=["queue", "after"], name="rate_claim_by_number"),
        ]
