from django.db import models


class Counts(models.Model):
    """How many items are in each state. They move in the same transaction as the items."""

    n_held = models.BigIntegerField(default=0, editable=False)
    n_blocked = models.BigIntegerField(default=0, editable=False)
    n_delayed = models.BigIntegerField(default=0, editable=False)
    n_ready = models.BigIntegerField(default=0, editable=False)
    n_active = models.BigIntegerField(default=0, editable=False)
    n_completed = models.BigIntegerField(default=0, editable=False)
    n_failed = models.BigIntegerField(default=0, editable=False)
    n_canceled = models.BigIntegerField(default=0, editable=False)
    # Parts of the counts above: ready with High priority, and failed by timeout.
    n_prioritized = models.BigIntegerField(default=0, editable=False)
    n_timeout = models.BigIntegerField(default=0, editable=False)

    class Meta:
        abstract = True

    @property
    def n_unfinished(self) -> int:
        return self.n_held + self.n_blocked + self.n_delayed + self.n_ready + self.n_active

    @property
    def n_items(self) -> int:
        return self.n_unfinished + self.n_completed + self.n_failed + self.n_canceled


COUNTERS = tuple(field.name for field in Counts._meta.fields)
