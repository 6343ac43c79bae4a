"""A backup is a gzipped tar of an embedded install: its database at one instant, its keys and its files."""

import gzip
import os
import shutil
import sqlite3
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import connection, transaction

from queues import codec, stored_files
from queues.engine import sql
from queues.errors import Invalid, WrongState
from queues.operations import database_copy
from queues.operations.key_rotation import holding_keys, write_keys

DATABASE, KEYS, FILES = "queue-control.db", "keys", "files"


def back_up(target: Path) -> None:
    if sql.on_postgres():
        raise WrongState(
            "This install uses PostgreSQL. Use pg_dump, then copy the data folder's keys and files."
        )
    if not _database_file().exists():
        raise WrongState(f"There is no install in {settings.QC_DATA_DIR}. Check QC_DATA_DIR.")
    if target.exists():
        raise Invalid(f"{target} already exists. Give a new name.")
    with holding_keys(), _workspace(f"write {target}") as work, stored_files.replacing(target) as file:
        _copy_keys(work / KEYS)
        # Links keep a file that is deleted later, and the snapshot may name one from either side of it.
        _link_files(work / FILES)
        with (
            closing(sqlite3.connect(_database_file())) as live,
            closing(sqlite3.connect(work / DATABASE)) as copy,
        ):
            live.backup(copy)
        _link_files(work / FILES)
        with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as tar:
            for name in (KEYS, DATABASE, FILES):
                tar.add(work / name, name)


def restore(source: Path) -> int | None:
    """Into an empty data folder. With PostgreSQL, returns how many rows it copied and compared."""
    with holding_keys():
        _require_empty()
        with _workspace(f"restore {source}") as work:
            _unpack(source, work)
            if not sql.on_postgres():
                _install_keys_and_files(work)
                (work / DATABASE).rename(_database_file())
                stored_files.sync(_database_file().parent)
                return None
            with transaction.atomic():
                rows = database_copy.copy_into_postgres(work / DATABASE)
                _install_keys_and_files(work)
            return rows


def _database_file() -> Path:
    return Path(connection.settings_dict["NAME"])


@contextmanager
def _workspace(purpose: str) -> Iterator[Path]:
    """In the data folder, so that links and renames work. A killed run's leftovers go first."""
    try:
        for leftover in settings.QC_DATA_DIR.glob(".backup-*"):
            shutil.rmtree(leftover)
        with TemporaryDirectory(prefix=".backup-", dir=settings.QC_DATA_DIR) as work:
            yield Path(work)
    except (OSError, sqlite3.Error) as error:
        raise Invalid(f"Can't {purpose}: {getattr(error, 'strerror', None) or error}.") from None


def _copy_keys(folder: Path) -> None:
    """The keys in use, also those that come from settings."""
    codec.headers()
    keys = settings.QC_ENCRYPTION_KEYS or settings.QC_ENCRYPTION_KEY_FILE.read_text().split()
    folder.mkdir(mode=0o700)
    write_keys(folder / "encryption", keys)
    write_keys(folder / "secret", [settings.SECRET_KEY])


def _link_files(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name in stored_files.names():
        original, link = Path(settings.MEDIA_ROOT, name), folder / name
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            if original.stat().st_dev != folder.stat().st_dev:
                shutil.copy(original, link)
            elif not link.exists():
                os.link(original, link)


def _require_empty() -> None:
    if sql.on_postgres() and connection.introspection.table_names():
        raise WrongState("The database in DATABASE_URL has tables. Restore into a new, empty one.")
    # A running install has its database file, even while it waits for `setup`.
    has_database = not sql.on_postgres() and _database_file().exists()
    if has_database or settings.QC_ENCRYPTION_KEY_FILE.exists() or any(stored_files.names()):
        raise WrongState(
            f"{settings.QC_DATA_DIR} already holds an install, and restore overwrites nothing. "
            "Stop it and move the folder away, or set QC_DATA_DIR to an empty one."
        )


def _unpack(source: Path, work: Path) -> None:
    damaged = Invalid(f"{source} is damaged, or is not a Queue Control backup. Nothing was restored.")
    try:
        with gzip.open(source) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                path = (work / member.name).resolve()
                if not path.is_relative_to(work) or not (member.isfile() or member.isdir()):
                    raise damaged
                if content := tar.extractfile(member):
                    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    with stored_files.replacing(path) as file:
                        shutil.copyfileobj(content, file)
            # The checksum is at the very end.
            stream.read()
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
        raise damaged from None
    if not all((work / name).is_file() for name in (DATABASE, f"{KEYS}/encryption", f"{KEYS}/secret")):
        raise damaged


def _install_keys_and_files(work: Path) -> None:
    keys = settings.QC_ENCRYPTION_KEY_FILE.parent
    keys.mkdir(mode=0o700, exist_ok=True)
    for key in list((work / KEYS).iterdir()):
        key.replace(keys / key.name)
    for folder in list((work / FILES).glob("*")):
        Path(settings.MEDIA_ROOT).mkdir(exist_ok=True)
        shutil.move(folder, settings.MEDIA_ROOT)
    os.sync()
