import pytest
from django.core.files.storage import default_storage

from queues import codec, stored_files
from queues.models import Archive, JournalEntry
from queues.reports.archives import records
from queues.upkeep.archives import seal_archives
from queues.upkeep.retention import apply_retention
from tests.driver import add, add_group, fresh
from tests.factories import QueueFactory
from tests.queues.upkeep.keeping import configure, remaining, run


@pytest.fixture
def api(api_as):
    return api_as("manager")


@pytest.fixture
def group(api, queue, driver, advance, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    QueueFactory(name="vault", encrypted=True)
    group = add_group(queue, 3)
    api.patch(f"/items/{group.items.first().key}", {"content": {"iban": "new"}})
    driver.complete_all()
    advance(days=31)
    run(apply_retention)
    return group


def sealed_files():
    return [
        next(stored_files.read(name, sealed=False)).startswith(codec.MARK) for name in stored_files.names()
    ]


def test_a_batch_that_moves_to_an_encrypted_queue_has_its_archives_sealed(api, group):
    being_downloaded = Archive.objects.get()
    before = list(records(being_downloaded))
    assert sealed_files() == [False]
    api.post(f"/batches/{group.uuid}/move", {"to": "vault"})
    run(seal_archives)

    assert sealed_files() == [True]
    assert list(records(being_downloaded)) == before
    edit = JournalEntry.objects.get(action="item.edited")
    assert (b"iban" in bytes(edit.stored_details), edit.details["after"]) == (
        False,
        {"content": {"iban": "new"}},
    )


def test_a_deleted_queues_archives_follow_it_sealed_even_after_a_crash(api, group, monkeypatch):
    api.delete("/queues/invoices?items=move&to=vault")
    with monkeypatch.context() as crashing:
        crashing.setattr(default_storage, "delete", lambda name: 1 / 0)
        run(seal_archives)
    run(seal_archives)

    [archive] = api.get("/queues/vault/archives").json()["items"]
    assert (archive["encrypted"], sealed_files()) == (True, [True])
    assert len(list(records(Archive.objects.get()))) == 3


def test_items_that_retention_deletes_leave_no_content_in_the_journal(api, queue, driver, advance):
    configure(queue, retention_action="Delete")
    api.patch(f"/items/{add(queue).key}", {"content": {"iban": "new"}})
    entry = JournalEntry.objects.get(action="item.edited")
    driver.complete_all()
    advance(days=31)
    run(apply_retention)

    assert (remaining(), bool(entry.details), fresh(entry).details) == ([], True, {})
