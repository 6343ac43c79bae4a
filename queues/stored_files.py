"""Files in Django's storage. A sealed one is a run of equal pieces, each sealed by the codec."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage

from queues import codec, limits

PIECE = 256 * limits.KIB
SEALED_PIECE = PIECE + codec.OVERHEAD


class _Reader(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self.chunks, self.rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(self.chunks, b""))
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


class _Unsealed(io.RawIOBase):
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
        stop = min(self._position + len(buffer), self._size)
        plain = next(_pieces(self._sealed, True, self._position, stop), b"")
        buffer[: len(plain)] = plain
        self._position += len(plain)
        return len(plain)

    def close(self) -> None:
        self._sealed.close()
        super().close()


def as_file(chunks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Reader(chunks))


def save(name: str, chunks: Iterable[bytes], *, sealed: bool) -> str:
    """Returns the stored name, once the file is on disk. No plain byte of a sealed file ever is."""
    with TemporaryFile() as spool:
        pieces = iter(partial(as_file(chunks).read, PIECE), b"")
        spool.writelines(codec.seal(piece, encrypted=sealed) for piece in pieces)
        name = default_storage.save(name, File(spool))
    path = Path(default_storage.path(name))
    sync(path, *path.parents[: len(Path(name).parts) + 1])
    return name


def read(name: str, *, sealed: bool, start: int = 0, stop: int = sys.maxsize) -> Iterator[bytes]:
    """The plain bytes from `start` up to `stop`, in pieces."""
    with default_storage.open(name) as file:
        yield from _pieces(file, sealed, start, stop)


def open_sealed(name: str, size: int) -> IO[bytes]:
    """A sealed file of this many plain bytes, as a plain seekable one."""
    return io.BufferedReader(_Unsealed(default_storage.open(name), size), PIECE)


def rename(name: str, new_name: str) -> None:
    sync(Path(default_storage.path(name)).replace(default_storage.path(new_name)).parent)


def names(folder: str = "") -> Iterator[str]:
    if default_storage.exists(folder):
        folders, files = default_storage.listdir(folder)
        yield from (str(Path(folder, file)) for file in files)
        for inner in folders:
            yield from names(str(Path(folder, inner)))


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file of mode 0600 that takes this path whole when the block ends, or not at all."""
    with NamedTemporaryFile(dir=path.parent, prefix=".draft-", delete=False) as draft:
        try:
            yield draft
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    sync(path.parent)


def sync(*paths: Path) -> None:
    """Flush files, and the folders that name them."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _pieces(file: IO[bytes], sealed: bool, start: int, stop: int) -> Iterator[bytes]:
    stride = SEALED_PIECE if sealed else PIECE
    file.seek(start // PIECE * stride)
    pieces = iter(partial(file.read, stride), b"")
    for offset, piece in zip(range(start - start % PIECE, stop, PIECE), pieces, strict=False):
        yield (codec.unseal(piece) if sealed else piece)[max(start - offset, 0) : stop - offset]
