from django.db import models

from queues.models.fields import InstantField
from queues.models.queue import Queue
from queues.models.trigger import Trigger


class QueueDeletion(models.Model):
    """What is left to do for a queue whose `deleted_at` is set."""

    queue = models.OneToOneField(Queue, models.CASCADE, related_name="deletion")
    # Where its items go. Without one they are removed.
    target = models.ForeignKey(Queue, models.PROTECT, null=True, related_name="+")
    # What it gave up, in case it has to come back.
    code = models.CharField(max_length=140)
    parent = models.ForeignKey(Queue, models.SET_NULL, null=True, related_name="+")
    trigger = models.ForeignKey(Trigger, models.SET_NULL, null=True, related_name="+")
    emptied = models.BooleanField(default=False)
    check_at = InstantField()
