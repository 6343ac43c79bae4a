import io
from functools import partial
from typing import IO, Any
from uuid import uuid4

from django.core.files.storage import default_storage
from django.db import models, transaction

from queues import codec
from queues.models import User
from queues.models.fields import InstantField
from queues.stored_files import PIECE, SEALED_PIECE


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
        return io.BufferedReader(_Unsealed(default_storage.open(self.path), self.size), PIECE)

    def discard(self) -> None:
        Upload.objects.filter(pk=self.pk).delete()
        transaction.on_commit(partial(default_storage.delete, self.path), robust=True)


class _Unsealed(io.RawIOBase):
    """A file that was sealed in pieces, as a plain seekable one."""

    def __init__(self, sealed: IO[bytes], size: int) -> None:
        self._sealed, self._size, self._position = sealed, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        number, offset = divmod(self._position, PIECE)
        self._sealed.seek(number * SEALED_PIECE)
        plain = codec.unseal(self._sealed.read(SEALED_PIECE))[offset : offset + len(buffer)]
        buffer[: len(plain)] = plain
        self._position += len(plain)
        return len(plain)

    def close(self) -> None:
        self._sealed.close()
        super().close()
