"""Where a file comes from: an upload, pasted text or a URL."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO
from uuid import uuid4

from django.conf import settings

from batches.inputs import FileInput
from batches.intake import require_size
from batches.models import Upload
from queues import limits, stored_files
from queues.engine import clock
from queues.errors import Invalid, TooLarge
from queues.models import User
from queues.outbound import client
from queues.outbound.addresses import parse_url
from queues.scratch import scratch_file

PASTED = "Pasted rows"
REQUEST_SECONDS = 20
PREVIEW_SECONDS = 120
BACKGROUND_SECONDS = 600


@dataclass(frozen=True)
class Source:
    """`file` is seekable."""

    name: str
    file: IO[bytes]

    @property
    def size(self) -> int:
        return self.file.seek(0, io.SEEK_END)

    @property
    def label(self) -> str:
        return _printable(self.name)

    def digest(self) -> str:
        self.file.seek(0)
        return hashlib.file_digest(self.file, "sha256").hexdigest()  # type: ignore[call-overload]


def given(data: FileInput, uploaded: Source | None) -> Source | str:
    """The one file that a request brings, or its URL."""
    if sum(each is not None for each in (data.csv_data, data.csv_url, uploaded)) != 1:
        raise Invalid("Give exactly one of a file, pasted rows (csvData) and a URL (csvUrl).")
    if data.csv_data is None:
        return uploaded or str(data.csv_url)
    if len(data.csv_data) > limits.INLINE_BYTES:
        raise TooLarge(f"Pasted text is limited to {limits.INLINE_BYTES // 10**6} MB. Upload it as a file.")
    data.encoding = "utf-8"
    return Source(PASTED, io.BytesIO(data.csv_data))


def name_in(url: str) -> str:
    target = parse_url(url)
    return _printable(PurePosixPath(target.path).name or target.host or "")


@contextmanager
def at_hand(origin: Source | str, max_bytes: int, seconds: float) -> Iterator[Source]:
    """The file itself. A URL is fetched within these limits."""
    if isinstance(origin, Source):
        yield origin
        return
    with scratch_file() as file:
        try:
            client.download(origin, file, settings.QC_ALLOWED_NETWORKS, max_bytes, seconds)
        except Invalid as error:
            error.details["fields"] = {"csv_url": error.message}
            raise
        yield Source(name_in(origin), file)


def to_preview(data: FileInput, uploaded: Source | None) -> AbstractContextManager[Source]:
    return at_hand(given(data, uploaded), limits.FILE_BYTES, PREVIEW_SECONDS)


def keep(source: Source, user: User | None) -> Upload:
    require_size(source.size)
    digest, size = source.digest(), source.size
    source.file.seek(0)
    # The row comes first, so that upkeep finds and removes what a crash leaves behind.
    upload = Upload.objects.create(
        user=user,
        name=source.label,
        size=size,
        digest=digest,
        path=f"uploads/{uuid4().hex}",
        created_at=clock.now(),
    )
    stored_files.save(upload.path, iter(partial(source.file.read, stored_files.PIECE), b""), sealed=True)
    return upload


def _printable(name: str) -> str:
    return "".join(char for char in name if char.isprintable()).strip()[:128] or "Batch"
