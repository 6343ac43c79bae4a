import io
import os
import shutil

import pytest
from allauth.mfa.adapter import get_adapter
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command

from queues import codec, stored_files
from queues.access.actor import Actor
from queues.errors import KeyMissing, WrongState
from queues.operations import key_rotation
from queues.operations.key_rotation import rotate_keys
from tests.driver import add, fresh
from tests.factories import QueueFactory

SCAN = os.urandom(600_000)


def rotate():
    return rotate_keys(Actor.system(), 0)


def keep_only_the_newest(key_file):
    key_file.write_text(key_file.read_text().split()[0])


@pytest.fixture(autouse=True)
def key_file(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    shutil.copy(settings.QC_ENCRYPTION_KEY_FILE, tmp_path / "encryption")
    settings.QC_ENCRYPTION_KEY_FILE = tmp_path / "encryption"
    return settings.QC_ENCRYPTION_KEY_FILE


@pytest.fixture
def all_readable(driver, member):
    """Stores secrets of every kind, and gives a check that they still read the same."""
    queue, user = QueueFactory(encrypted=True), member("viewer")
    item, plain = add(queue, {"card": "4111"}), add(QueueFactory(), {"open": True})
    driver.complete_all({"charged": 5})
    name = stored_files.save("attachments/scan", [SCAN], sealed=True)
    totp, recovery = TOTP.activate(user, "JBSWY3DPEHPK3PXP"), RecoveryCodes.activate(user)
    codes = recovery.get_unused_codes()

    def check():
        assert (fresh(item).content, fresh(item).result) == ({"card": "4111"}, {"charged": 5})
        assert bytes(fresh(plain).stored_content) == b'{"open":true}'
        assert fresh(queue).webhook_secret.startswith("whsec_")
        assert b"".join(stored_files.read(name, sealed=True)) == SCAN
        assert get_adapter().decrypt(fresh(totp.instance).data["secret"]) == "JBSWY3DPEHPK3PXP"
        assert RecoveryCodes(fresh(recovery.instance)).get_unused_codes() == codes

    return check


def test_everything_reads_with_the_new_key_alone(all_readable, key_file, monkeypatch):
    monkeypatch.setattr(key_rotation, "ROWS", 1)
    old = key_file.read_text().strip()
    assert rotate().files == 1
    new, kept = key_file.read_text().split()
    assert new != old == kept and key_file.stat().st_mode & 0o777 == 0o600
    keep_only_the_newest(key_file)
    all_readable()


def test_a_crash_keeps_both_keys_and_the_next_run_finishes(all_readable, key_file, monkeypatch):
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(key_rotation, "_reseal_file", lambda *_: exit())
        rotate()
    assert len(codec.headers()) == 2
    all_readable()
    rotate()
    keep_only_the_newest(key_file)
    all_readable()


def test_a_value_stored_late_with_the_old_key_is_found(queue, key_file, monkeypatch):
    late = [codec.encode({"late": True}, encrypted=True), None]
    item = add(queue)

    def write(_):
        if late and (stored := late.pop()):
            queue.items.update(stored_content=stored)

    monkeypatch.setattr(key_rotation, "_wait_for_writers", write)
    rotate()
    keep_only_the_newest(key_file)
    assert fresh(item).content == {"late": True}


def test_a_writer_that_was_frozen_through_a_whole_rotation_loses_nothing(queue, key_file):
    item, sealed_before = add(queue), codec.encode({"late": True}, encrypted=True)
    rotate()
    queue.items.update(stored_content=sealed_before)
    assert fresh(item).content == {"late": True}

    rotate()
    keep_only_the_newest(key_file)
    assert fresh(item).content == {"late": True}


def test_the_old_key_stays_while_a_file_cannot_be_rewritten(all_readable):
    with default_storage.open("attachments/scan") as file:
        default_storage.save("attachments/partial", File(io.BytesIO(file.read(1000))))
    with pytest.raises(WrongState, match="still needs an old key"):
        rotate()
    assert len(codec.headers()) == 2
    all_readable()


def test_a_missing_key_is_named_and_nothing_is_lost(all_readable, key_file):
    aside = key_file.rename(key_file.with_name("aside"))
    with pytest.raises(KeyMissing, match="Put back keys/encryption"):
        rotate()
    assert not key_file.exists()
    aside.rename(key_file)
    all_readable()


def test_keys_from_the_environment_rotate_in_stages(all_readable, key_file, settings):
    old = key_file.read_text().strip()
    settings.QC_ENCRYPTION_KEYS = [old]
    with pytest.raises(WrongState, match="QC_ENCRYPTION_KEYS=NEW,OLD"):
        call_command("rotate-keys")
    settings.QC_ENCRYPTION_KEYS = ["a new key", old]
    call_command("rotate-keys", "--settle", "0")
    settings.QC_ENCRYPTION_KEYS = ["a new key"]
    all_readable()
