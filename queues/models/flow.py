from django.db import models

from queues.models.fields import UNCHECKED
from queues.models.item import Item


class Dependency(models.Model):
    """A parent waits for a child. It is met once the child no longer holds the parent back."""

    parent = models.ForeignKey(Item, models.CASCADE, related_name="child_links", **UNCHECKED)
    child = models.ForeignKey(Item, models.CASCADE, related_name="parent_links", db_constraint=False)
    met = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["parent", "child"], name="dependency_once")]
        indexes = [models.Index(fields=["parent"], condition=models.Q(met=False), name="dependency_unmet")]
