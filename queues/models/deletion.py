from django.db import models

from queues.models.fields import InstantField
from queues.models.queue import Queue


class QueueDeletion(models.Model):
    """What is left to do for a queue whose `deleted_at` is set."""

    queue = models.OneToOneField(Queue, models.CASCADE, related_name="deletion")
    # Where its items go. Without one they are removed.
    target = models.ForeignKey(Queue, models.PROTECT, null=True, related_name="+")
    # The code that it gave up.
    code = models.CharField(max_length=140)
    emptied = models.BooleanField(default=False)
    check_at = InstantField()
