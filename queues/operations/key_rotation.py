"""Replacing the encryption key while the product runs.

The new key goes in front of the old ones, which stay for reading: a writer that was frozen throughout may
yet store something that it sealed before. The next rotation finds that.
"""

import fcntl
import logging
import os
import secrets
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from allauth.mfa.models import Authenticator
from cryptography.exceptions import InvalidTag
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.functions import Length, Substr

from queues import codec, limits, stored_files
from queues.access.actor import Actor
from queues.engine import locked, sql
from queues.errors import WrongState
from queues.models import Queue
from queues.operations import journal

logger = logging.getLogger(__name__)

ROWS = 500
STEP_BYTES = 8 * limits.MIB
PASSES = 5
FACTOR_SECRETS = {"secret", "seed"}


@dataclass
class Rotation:
    values: int = 0
    files: int = 0
    # What a pass had to leave, because something else was writing it.
    busy: int = 0


def rotate_keys(actor: Actor, settle_seconds: float) -> Rotation:
    """With QC_ENCRYPTION_KEYS, which only its owner can change, this seals everything with its first key."""
    with holding_keys():
        codec.headers()
        if not settings.QC_ENCRYPTION_KEYS:
            file = settings.QC_ENCRYPTION_KEY_FILE
            write_keys(file, [secrets.token_hex(32), *file.read_text().split()])
        total = _reseal_until_clean(settle_seconds)
    journal.record(actor, "keys.rotated", "Encryption keys", values=total.values, files=total.files)
    return total


@contextmanager
def holding_keys() -> Iterator[None]:
    """A backup must not pair one moment's data with another's keys."""
    descriptor = os.open(settings.QC_DATA_DIR, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise WrongState("A backup, restore or key rotation is running. Try again after it.") from None
        yield
    finally:
        os.close(descriptor)


def write_keys(path: Path, keys: list[str]) -> None:
    with stored_files.replacing(path) as file:
        file.write("".join(f"{key}\n" for key in keys).encode())


def _reseal_until_clean(settle_seconds: float) -> Rotation:
    total = Rotation()
    for number in range(PASSES):
        _wait_for_writers(settle_seconds)
        found = Rotation()
        for model in apps.get_models():
            for field in model._meta.concrete_fields:
                if isinstance(field, models.BinaryField) and field.name.startswith("stored_"):
                    _reseal_column(model, field.name, found)
        _reseal_second_factors(found)
        for name in stored_files.names():
            with suppress(FileNotFoundError):
                _reseal_file(name, found)
        if number and found == Rotation():
            return total
        total.values += found.values
        total.files += found.files
    raise WrongState(
        "Some data still needs an old key. A server may be running with other keys, "
        "or a stored file may be damaged. Check that, and run this again."
    )


def _wait_for_writers(settle_seconds: float) -> None:
    """Whatever was sealed or read before now must be stored before the pass looks."""
    time.sleep(settle_seconds)
    for queue_id in Queue.objects.values_list("id", flat=True):
        with locked(queue_id):
            pass


def _reseal_column(model: type[models.Model], column: str, found: Rotation) -> None:
    rows, binary = model._base_manager.order_by("pk"), models.BinaryField()
    old = rows.alias(
        mark=Substr(column, 1, len(codec.MARK), output_field=binary),
        header=Substr(column, 1, codec.HEADER, output_field=binary),
    )
    rest = old = old.filter(mark=codec.MARK).exclude(header=codec.headers()[0])
    while sizes := list(rest.values_list("pk", Length(column))[:ROWS]):
        ids = [pk for pk, _ in sizes[: max(STEP_BYTES // max(size for _, size in sizes), 1)]]
        with transaction.atomic():
            # Never waiting for a row rules out a deadlock with the engine, which locks in its own order.
            free = list(old.filter(pk__in=ids).select_for_update(skip_locked=True).only(column))
            for row in free:
                setattr(row, column, _resealed(getattr(row, column)))
            sql.update_models(free, [column])
        found.values += len(free)
        found.busy += len(ids) - len(free)
        rest = old.filter(pk__gt=ids[-1])


def _reseal_second_factors(found: Rotation) -> None:
    """allauth keeps a TOTP secret, and the seed of the recovery codes, in JSON as sealed bytes in base64."""
    for pk in Authenticator.objects.values_list("pk", flat=True):
        with transaction.atomic():
            for factor in Authenticator.objects.select_for_update().filter(pk=pk):
                stored = {name: b64decode(factor.data[name]) for name in factor.data.keys() & FACTOR_SECRETS}
                if old := [name for name in stored if not stored[name].startswith(codec.headers()[0])]:
                    factor.data |= {name: b64encode(_resealed(stored[name])).decode() for name in old}
                    factor.save(update_fields=["data"])
                    found.values += len(old)


def _reseal_file(name: str, found: Rotation) -> None:
    path = Path(default_storage.path(name))
    with path.open("rb") as file:
        if file.read(codec.HEADER) not in codec.headers()[1:]:
            return
    try:
        with stored_files.replacing(path) as draft:
            draft.writelines(
                codec.seal(piece, encrypted=True) for piece in stored_files.read(name, sealed=True)
            )
            # Raises if the file was deleted meanwhile, so that it doesn't come back.
            path.stat()
        found.files += 1
    except InvalidTag:
        logger.warning("The stored file %s is damaged, or is still being written.", name)
        found.busy += 1


def _resealed(stored: bytes) -> bytes:
    return codec.seal(codec.unseal(stored), encrypted=True)
