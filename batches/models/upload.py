from functools import partial
from typing import IO
from uuid import uuid4

from django.core.files.storage import default_storage
from django.db import models, transaction

from queues import stored_files
from queues.models import User
from queues.models.fields import InstantField


class Upload(models.Model):
    """A file between its arrival and its import. It is always sealed: its queue may not be chosen yet."""

    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    digest = models.CharField(max_length=64)
    # The file's name in Django's storage.
    path = models.CharField(max_length=64, unique=True)
    created_at = InstantField(db_index=True)

    def __str__(self) -> str:
        return self.name

    def open(self) -> IO[bytes]:
        return stored_files.open_sealed(self.path, self.size)

    def discard(self) -> None:
        Upload.objects.filter(pk=self.pk).delete()
        transaction.on_commit(partial(default_storage.delete, self.path), robust=True)
