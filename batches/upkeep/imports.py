"""Reads large files, one at a time, so that imports leave the other chores their processes."""

import logging
from contextlib import suppress

from batches.importing import reading, sources
from batches.intake import open_table
from batches.models import Batch, Reader, Upload
from queues import codec, limits
from queues.engine import clock
from queues.errors import Invalid, KeyMissing, QueueControlError
from queues.upkeep.duties import chore

logger = logging.getLogger(__name__)

MOST_READINGS = 5


def next_to_read() -> Batch | None:
    unread, now = list(Batch.objects.filter(reader__gt="").order_by("lease_until", "id")), clock.now()
    busy = any(batch.reader == Reader.BACKGROUND and batch.lease_until > now for batch in unread)
    return None if busy else next((batch for batch in unread if batch.lease_until <= now), None)


@chore(needed=lambda: next_to_read() is not None)
def import_files() -> bool:
    batch = next_to_read()
    if batch is None:
        return False
    unchanged = Batch.objects.filter(pk=batch.pk, readings=batch.readings, lease_until=batch.lease_until)
    if not unchanged.update(readings=batch.readings + 1, lease_until=clock.now() + reading.LEASE):
        return False
    batch.readings += 1
    batch.change(broken_readings=batch.broken_readings + 1)
    if batch.reader == Reader.REQUEST:
        # Its request died without an answer, so nobody knows of it.
        reading.erase(batch)
        return True
    with suppress(reading.Superseded), reading.lease_kept(batch):
        try:
            _read(batch)
        except KeyMissing as error:
            # The file and its staged rows stay, and are taken up again when the lease ends.
            batch.change(broken_readings=0)
            logger.warning("The import of the batch %s waits: %s", batch.uuid, error.message)
        except QueueControlError as error:
            reading.refuse(batch, error.message)
    return True


def _read(batch: Batch) -> None:
    if batch.group.stopped_at:
        raise Invalid("The batch was stopped.")
    if batch.broken_readings > MOST_READINGS:
        raise Invalid(f"Reading the file broke off {MOST_READINGS} times. The upkeep log has the cause.")
    try:
        file = (batch.upload or _download(batch)).open()
    except FileNotFoundError:
        raise Invalid(
            "The upload is not in upkeep's storage. Web and upkeep must share their files."
        ) from None
    with file:
        reading.import_rows(batch, open_table(file, batch.settings.read_options))


def _download(batch: Batch) -> Upload:
    url = codec.decode(batch.stored_file_url)
    with sources.at_hand(url, limits.FILE_BYTES, sources.BACKGROUND_SECONDS) as source:
        upload = sources.keep(source, None)
    batch.change(upload=upload, file_digest=upload.digest)
    return upload
