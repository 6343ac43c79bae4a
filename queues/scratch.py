"""Temporary files that are unreadable on disk: each is encrypted with a key that only memory holds."""

import io
import os
from tempfile import TemporaryFile
from typing import IO, Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

from queues.limits import KIB

BLOCK = 16


def scratch_file() -> IO[bytes]:
    """Write it once, then read it in any order. It is gone when it is closed, or its process dies."""
    return io.BufferedRandom(_Encrypted(), 64 * KIB)


class UploadHandler(FileUploadHandler):
    """Takes the place of Django's temporary files. A file arrives before its queue is known."""

    def new_file(self, *args: Any, **options: Any) -> None:
        super().new_file(*args, **options)
        self.file = scratch_file()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.file.seek(0)
        return UploadedFile(self.file, self.file_name, self.content_type, file_size, self.charset)


class _Encrypted(io.RawIOBase):
    def __init__(self) -> None:
        self._key = algorithms.AES(os.urandom(32))
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def write(self, data: Any) -> int:
        return self._file.write(self._crypt(self._file.tell(), data))

    def readinto(self, buffer: Any) -> int:
        plain = self._crypt(self._file.tell(), self._file.read(len(buffer)))
        buffer[: len(plain)] = plain
        return len(plain)

    def close(self) -> None:
        self._file.close()
        super().close()

    def _crypt(self, position: int, data: bytes) -> bytes:
        """Counter mode can start at any byte, and is its own inverse."""
        block, skipped = divmod(position, BLOCK)
        stream = Cipher(self._key, modes.CTR(block.to_bytes(BLOCK))).encryptor()
        stream.update(bytes(skipped))
        return stream.update(data)
