from django.db import models

from queues import codec
from queues.models.fields import UNCHECKED, InstantField
from queues.models.item import AttemptFields, Item
from queues.models.keys import format_key


class Attempt(AttemptFields):
    """An attempt that another has replaced."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="attempts", **UNCHECKED)
    # A failure kind, `throttled` or `given_back`.
    ending = models.CharField(max_length=11)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "attempt"], name="attempt_once")]

    @property
    def unique_key(self) -> str:
        return format_key(self.item_id, self.item.nonce, self.attempt)


class ProgressNote(models.Model):
    """What a run said about its work. An attempt keeps its latest notes."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="progress_notes", db_constraint=False)
    attempt = models.PositiveIntegerField()
    at = InstantField()
    stored_message = models.BinaryField()

    @property
    def message(self) -> str:
        return codec.decode(self.stored_message)
