import gzip
import io
import os
import tarfile

import pytest

from queues.access.actor import Actor
from queues.errors import Invalid, WrongState
from queues.operations import backup
from queues.operations.key_rotation import holding_keys, rotate_keys

NEEDED = ("queue-control.db", "keys/encryption", "keys/secret")


def tar_of(*names):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = 2000
            tar.addfile(member, io.BytesIO(os.urandom(member.size)))
    return gzip.compress(packed.getvalue())


def flipped(data):
    return data[:1000] + bytes([data[1000] ^ 1]) + data[1001:]


@pytest.fixture
def empty_folder(settings, tmp_path, monkeypatch):
    settings.QC_DATA_DIR = folder = tmp_path / "data"
    folder.mkdir()
    settings.MEDIA_ROOT, settings.QC_ENCRYPTION_KEY_FILE = folder / "files", folder / "keys/encryption"
    monkeypatch.setattr(backup, "_database_file", lambda: folder / "queue-control.db")
    monkeypatch.setattr(backup.sql, "on_postgres", lambda: False)
    return folder


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"a,b\n",
        tar_of(*NEEDED)[:-4],
        flipped(tar_of(*NEEDED)),
        tar_of("notes"),
        tar_of(*NEEDED, "../out"),
    ],
    ids=["empty", "text", "cut", "flipped", "another tar", "path outside"],
)
def test_a_damaged_backup_restores_nothing(empty_folder, tmp_path, data):
    (tmp_path / "backup").write_bytes(data)
    with pytest.raises(Invalid, match="damaged, or is not a Queue Control backup"):
        backup.restore(tmp_path / "backup")
    assert list(empty_folder.iterdir()) == []


def test_a_missing_backup_or_install_is_named(empty_folder, tmp_path):
    with pytest.raises(Invalid, match="No such file"):
        backup.restore(tmp_path / "missing")
    with pytest.raises(WrongState, match="There is no install"):
        backup.back_up(tmp_path / "backup")


def test_keys_do_not_rotate_during_a_backup(empty_folder):
    with holding_keys(), pytest.raises(WrongState, match="is running"):
        rotate_keys(Actor.system(), 0)


def test_neither_backup_nor_restore_overwrites_anything(empty_folder, tmp_path):
    taken = tmp_path / "backup"
    for path in (taken, empty_folder / "queue-control.db"):
        path.write_text("kept")
    with pytest.raises(Invalid, match="already exists"):
        backup.back_up(taken)
    with pytest.raises(WrongState, match="already holds an install"):
        backup.restore(taken)
    assert taken.read_text() == (empty_folder / "queue-control.db").read_text() == "kept"


def test_postgres_is_left_to_pg_dump_and_is_restored_into_only_when_empty(db, empty_folder, monkeypatch):
    monkeypatch.setattr(backup.sql, "on_postgres", lambda: True)
    with pytest.raises(WrongState, match="pg_dump"):
        backup.back_up(empty_folder / "backup")
    with pytest.raises(WrongState, match="has tables"):
        backup.restore(empty_folder / "backup")
