"""Starting a batch. A small file is read at once, and a large one by upkeep."""

import math
from contextlib import ExitStack
from typing import Any
from uuid import UUID

from django.conf import settings as site
from django.db import IntegrityError

from batches import access
from batches.importing import reading, sources
from batches.importing.sources import Source
from batches.inputs import BatchInput, BatchSettings, FileInput
from batches.intake import open_table
from batches.models import Batch, Reader, Upload
from queues import codec, limits
from queues.access import scope
from queues.access.actor import Actor
from queues.engine import groups, locked, steps
from queues.engine.add import open_queue
from queues.errors import Forbidden, Invalid, NotFound, TooLarge, WrongState
from queues.models import Queue, Role
from queues.operations import journal
from queues.outbound.addresses import check_url

LETTING_IN_SECONDS = 10
STILL_READING = "The first request is still reading this file. Repeat it later."


def create_batch(
    actor: Actor,
    queue_id: str | UUID,
    data: BatchInput,
    uploaded: Source | None = None,
    uuid: UUID | None = None,
) -> Batch:
    """One `uuid` makes one batch. Its `reader` is set if its file is being read in the background."""
    queue = scope.find_queue(actor, queue_id, Role.OPERATOR)
    if uuid and (batch := access.started_from(actor, uuid)):
        if batch.reader == Reader.REQUEST:
            raise WrongState(STILL_READING)
        return batch
    origin = sources.given(data, uploaded)
    try:
        return _Start(actor, queue, data, uuid).from_origin(origin)
    except IntegrityError:
        if uuid and access.started_from(actor, uuid):
            raise WrongState(STILL_READING) from None
        raise


def receive_upload(actor: Actor, data: FileInput, uploaded: Source | None = None) -> Upload:
    """Keep a file for a day, to be previewed and then started."""
    if not scope.queues(actor, Role.OPERATOR).exists():
        raise Forbidden("This needs the operator role on a queue.")
    with sources.to_preview(data, uploaded) as source:
        return sources.keep(source, actor.user)


def start_upload(actor: Actor, queue_id: str | UUID, upload_id: UUID, settings: BatchSettings) -> Batch:
    """An upload makes one batch, however often it is started."""
    start = _Start(actor, scope.find_queue(actor, queue_id, Role.OPERATOR), settings, upload_id)
    try:
        return start.from_upload(access.find_upload(actor, upload_id))
    except (IntegrityError, NotFound, FileNotFoundError):
        if batch := access.started_from(actor, upload_id):
            return batch
        raise


class _Start:
    def __init__(self, actor: Actor, queue: Queue, settings: BatchSettings, uuid: UUID | None) -> None:
        self.actor, self.queue, self.settings, self.uuid = actor, queue, settings, uuid
        self.trigger = access.trigger_for(actor, queue, settings)
        self.on_done = None
        if named := settings.on_done_trigger_id:
            self.on_done = scope.usable_trigger(actor, named, queue.folder_id, "on_done_trigger_id")
        if settings.on_done_webhook_url:
            try:
                check_url(settings.on_done_webhook_url, site.QC_ALLOWED_NETWORKS)
            except Invalid as error:
                raise Invalid(error.message, field="on_done_webhook_url") from None

    def from_origin(self, origin: Source | str) -> Batch:
        with ExitStack() as stack:
            try:
                source = stack.enter_context(
                    sources.at_hand(origin, limits.INLINE_BYTES, sources.REQUEST_SECONDS)
                )
            except TooLarge:
                url = codec.encode(origin, encrypted=True)
                return self._open(Reader.BACKGROUND, sources.name_in(str(origin)), stored_file_url=url)
            if source.size <= limits.INLINE_BYTES:
                return self._at_once(source, file_digest=source.digest())
            upload = sources.keep(source, self.actor.user)
        try:
            return self.from_upload(upload)
        except BaseException:
            upload.discard()
            raise

    def from_upload(self, upload: Upload) -> Batch:
        if upload.size > limits.INLINE_BYTES:
            return self._open(Reader.BACKGROUND, upload.name, upload=upload, file_digest=upload.digest)
        with upload.open() as file:
            return self._at_once(Source(upload.name, file), upload=upload, file_digest=upload.digest)

    def _at_once(self, source: Source, **fields: Any) -> Batch:
        table = open_table(source.file, self.settings.read_options)
        batch = self._open(Reader.REQUEST, source.label, **fields)
        try:
            with reading.lease_kept(batch):
                reading.import_rows(batch, table, on_accepting=self._record)
        except Exception:
            reading.erase(batch)
            raise
        steps.bring_up_to_date(Batch.objects.get(pk=batch.pk).group, LETTING_IN_SECONDS)
        return Batch.objects.get(pk=batch.pk)

    def _open(self, reader: Reader, file_name: str, **fields: Any) -> Batch:
        settings = self.settings
        kept = settings.model_dump(include=set(BatchSettings.model_fields))
        trial_size = math.ceil(settings.trial_rows / settings.batch_size) if settings.trial_rows else None
        with locked(self.queue) as ledger:
            queue = open_queue(ledger, self.queue)
            batch = Batch.objects.create(
                group=groups.open_group(ledger, queue, settings.name or file_name, trial_size),
                trigger=self.trigger,
                on_done_trigger=self.on_done,
                creator=self.actor.name,
                batch_size=settings.batch_size,
                stored_settings=codec.encode(kept, encrypted=True),
                file_name=file_name,
                upload_uuid=self.uuid,
                reader=reader,
                lease_until=ledger.now + reading.LEASE if reader == Reader.REQUEST else ledger.now,
                **fields,
            )
            if reader == Reader.BACKGROUND:
                self._record(batch)
        return batch

    def _record(self, batch: Batch) -> None:
        journal.record(self.actor, "batch.created", batch, id=batch.uuid, file=batch.file_name)
