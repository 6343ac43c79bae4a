"""What people and performers add to an item: comments and files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from uuid import uuid4

from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from queues import codec, stored_files
from queues.models.item import Item

FOLDER = "attachments"


class Comment(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="comments", db_constraint=False)
    author = models.CharField(max_length=150)
    at = models.DateTimeField(default=timezone.now)
    stored_text = models.BinaryField()

    @property
    def text(self) -> str:
        return codec.decode(self.stored_text)


class Attachment(models.Model):
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="attachments", db_constraint=False)
    attempt = models.PositiveIntegerField()
    author = models.CharField(max_length=150)
    at = models.DateTimeField(default=timezone.now)
    stored_name = models.BinaryField()
    media_type = models.CharField(max_length=32)
    size = models.BigIntegerField()
    # The file's name in Django's storage.
    path = models.CharField(max_length=64, unique=True)
    sealed = models.BooleanField()

    @property
    def name(self) -> str:
        return codec.decode(self.stored_name)

    @property
    def kind(self) -> str:
        """`image`, `video`, `text`, or `application` for what is only downloaded."""
        return self.media_type.partition("/")[0]

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """The file's plain bytes from `start` up to `stop`."""
        stop = self.size if stop is None else stop
        return stored_files.read(self.path, sealed=self.sealed, start=start, stop=stop)

    def reseal(self) -> None:
        """Seal the file and its name with the newest key, sealed before or not."""
        with stored_file(self.chunks(), sealed=True) as path:
            values = {"path": path, "sealed": True, "stored_name": codec.encode(self.name, encrypted=True)}
            replaced = Attachment.objects.filter(pk=self.pk, path=self.path).update(**values)
        transaction.on_commit(partial(default_storage.delete, self.path if replaced else path))
        vars(self).update(values)


@contextmanager
def stored_file(chunks: Iterator[bytes], *, sealed: bool) -> Iterator[str]:
    """Store a file and give its path, for a row that the block saves. If the block fails, the file goes."""
    path = stored_files.save(f"{FOLDER}/{uuid4().hex}", chunks, sealed=sealed)
    try:
        yield path
    except BaseException:
        default_storage.delete(path)
        raise


@receiver(post_delete, sender=Attachment)
def remove_file(instance: Attachment, **_: Any) -> None:
    transaction.on_commit(lambda: default_storage.delete(instance.path), robust=True)
