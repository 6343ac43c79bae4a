import os
from base64 import b64decode
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage

from queues import codec, stored_files
from queues.access.actor import Actor
from queues.engine import clock, edits, groups, locked, steps
from queues.errors import Duplicate
from queues.models import Item
from queues.models.archive import Archive, Rule
from queues.models.discussion import Attachment, Comment, stored_file
from queues.operations import expiry, journal
from queues.reports.archives import archived_items
from queues.upkeep import retention, sweeps
from queues.upkeep.retention import apply_retention
from tests.driver import add, add_group, add_many, fresh
from tests.factories import QueueFactory
from tests.queues.upkeep.keeping import archived, archived_keys, change, configure, remaining, run, skipped


@pytest.fixture(autouse=True)
def storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


def comment(item, text):
    Comment.objects.create(item=item, author="reviewer", stored_text=codec.encode(text, encrypted=False))


def attach(item, data, sealed=False):
    pieces = (data[start : start + stored_files.PIECE] for start in range(0, len(data), stored_files.PIECE))
    with stored_file(pieces, sealed=sealed) as path:
        name = codec.encode("scan.bin", encrypted=sealed)
        return Attachment.objects.create(
            item=item, attempt=1, stored_name=name, size=len(data), path=path, sealed=sealed
        )


def while_the_file_is_written(monkeypatch, interruption):
    save = stored_files.save

    def save_and_interrupt(*arguments, **options):
        monkeypatch.setattr(stored_files, "save", save)
        save(*arguments, **options)
        interruption()

    monkeypatch.setattr(stored_files, "save", save_and_interrupt)


@pytest.mark.parametrize("encrypted", [False, True])
def test_an_archive_holds_everything_about_an_item(driver, advance, encrypted):
    queue = QueueFactory(encrypted=encrypted)
    item, scan = add(queue, {"name": "Zoë"}, reference="INV-1"), os.urandom(600_000)
    driver.fail_all("No amount")
    change([item], edits.retry)
    driver.complete_all({"posted": True})
    journal.record(Actor.system(), "item.retried", item, why="fixed")
    comment(item, "Checked")
    attach(item, scan, encrypted)
    advance(days=31)
    run(apply_retention)

    record, *pieces = archived()
    assert (record["key"], record["state"], record["attempt"]) == (item.key, "completed", 2)
    assert (record["content"], record["result"]) == ({"name": "Zoë"}, {"posted": True})
    assert [(a["ending"], a["error"]["message"]) for a in record["attempts"]] == [("business", "No amount")]
    assert record["history"][0]["details"] == {"why": "fixed"}
    assert (record["comments"][0]["text"], record["attachments"][0]["name"]) == ("Checked", "scan.bin")
    assert b"".join(b64decode(piece["base64"]) for piece in pieces) == scan
    assert remaining() == []
    with default_storage.open(Archive.objects.get().path) as file:
        assert file.read(5).startswith(codec.headers()[0] if encrypted else b"\x1f\x8b")


@pytest.mark.parametrize(("action", "left", "kept"), [("Archive", 1, 2), ("Delete", 1, 0), ("None", 3, 0)])
def test_the_action_takes_only_items_that_ended_long_enough_ago(queue, driver, advance, action, left, kept):
    configure(queue, retention_action=action)
    add_many(queue, 3)
    claims = driver.claim()
    driver.complete(claims[1:])
    advance(days=20)
    driver.complete(claims[:1])
    advance(days=11)
    run(apply_retention)
    assert (len(remaining()), len(archived())) == (left, kept)
    advance(days=20)
    run(apply_retention)
    assert len(remaining()) == (3 if action == "None" else 0)


def test_stale_items_are_canceled_so_that_their_batch_closes(queue, driver, advance):
    running = add(queue)
    driver.claim()
    group, paused = add_group(queue, 2), add_group(queue, 1)
    with locked(queue) as ledger:
        groups.pause(ledger, paused)
    steps.bring_up_to_date(fresh(paused))
    deferred = add(queue, defer_at=clock.now() + timedelta(days=400))
    advance(days=179)
    run(apply_retention)
    assert archived() == []
    advance(days=2)
    run(apply_retention)
    assert remaining() == [running, paused.items.get(), deferred]
    assert fresh(group).final_totals["canceled"] == 2
    assert [(r["state"], r["staleState"]) for r in archived()] == [("canceled", "ready")] * 2


def test_a_stale_flow_goes_whole(queue, driver, advance):
    add(queue, children=[add(queue, children=[add(queue)])])
    advance(days=181)
    run(apply_retention)
    assert (remaining(), len(archived())) == ([], 3)


def test_skipped_items_are_named_and_neither_starve_the_rest_nor_are_read_again(
    queue, driver, advance, member, monkeypatch
):
    monkeypatch.setattr(sweeps, "WINDOW", 2)
    in_review = add_many(queue, 3)
    driver.fail_all()
    change(in_review, edits.assign, [member("reviewer").pk])
    needed, others = add_many(queue, 3), add_many(queue, 3)
    driver.complete_all()
    parent = add(QueueFactory(), children=needed)
    advance(days=31)
    run(apply_retention)
    assert archived_keys() == sorted(item.key for item in others)
    assert skipped(queue, Rule.FINISHED) == {"in review": 3, "needed by a flow": 3}

    advance(hours=12)
    assert not sweeps.any_due(retention.POLICIES)
    driver.complete_all()
    advance(hours=13)
    run(apply_retention)
    assert remaining() == [*in_review, parent]


def test_a_pass_stops_at_the_first_young_item(queue, driver, advance, monkeypatch):
    monkeypatch.setattr(sweeps, "WINDOW", 5)
    add_many(queue, 2)
    driver.complete_all()
    advance(days=31)
    add_many(queue, 40)
    driver.complete_all()
    read, rows = [], sweeps._rows
    monkeypatch.setattr(sweeps, "_rows", lambda items: read.extend(found := rows(items)) or found)
    run(apply_retention)
    assert (len(remaining()), len({row.id for row in read})) == (40, 5)


def test_a_unique_reference_survives_retention(queue, driver, advance):
    configure(queue, enforce_unique_reference=True)
    add(queue, reference="INV-1")
    driver.complete_all()
    advance(days=31)
    run(apply_retention)
    assert remaining() == []
    with pytest.raises(Duplicate):
        add(queue, reference="INV-1")


def test_a_batchs_archived_items_come_back_in_order(queue, driver, advance, monkeypatch):
    monkeypatch.setattr(sweeps, "WINDOW", 3)
    add(queue)
    group = add_group(queue, 8)
    claims = driver.claim()
    driver.fail(claims[1::2], "Bad row")
    driver.complete(claims[::2], {"ok": 1})

    def facts(items):
        return [(i.key, i.state, i.content, i.result, i.error, i.failure_kind, i.ended_at) for i in items]

    before, totals = facts(group.items.order_by("id")), fresh(group).totals
    advance(days=31)
    run(apply_retention)
    assert Archive.objects.count() == 4
    assert (facts(archived_items(group)), fresh(group).totals) == (before, totals)


def test_an_item_archived_during_a_download_comes_once(queue, driver, advance, monkeypatch):
    monkeypatch.setattr("queues.reports.archives.MERGED_AT_ONCE", 2)
    group = add_group(queue, 5)
    driver.complete_all()
    advance(days=31)

    def live():
        yield from group.items.order_by("id")[:3]
        run(apply_retention)

    assert [item.content["number"] for item in archived_items(group, live())] == [0, 1, 2, 3, 4]


def test_items_that_change_while_the_file_is_written_stay(queue, driver, advance, monkeypatch):
    retried, discussed, untouched = add_many(queue, 3)
    driver.fail_all()
    advance(days=31)
    while_the_file_is_written(monkeypatch, lambda: (change([retried], edits.retry), comment(discussed, "Hm")))
    run(apply_retention)
    assert (remaining(), archived_keys()) == ([retried, discussed], [untouched.key])
    assert len(list(stored_files.names())) == 1


def test_two_upkeeps_archive_each_item_once(queue, driver, advance, monkeypatch):
    items = add_many(queue, 3)
    driver.complete_all()
    advance(days=31)
    while_the_file_is_written(monkeypatch, lambda: (advance(minutes=3), run(apply_retention)))
    run(apply_retention)
    assert archived_keys() == sorted(item.key for item in items)
    assert len(list(stored_files.names())) == 1


def test_a_crash_after_the_file_is_written_loses_and_doubles_nothing(queue, driver, advance, monkeypatch):
    items = add_many(queue, 3)
    driver.complete_all()
    advance(days=31)
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(expiry, "discard_drafts", lambda archives: None)
        dying.setattr(journal, "record", lambda *_, **__: exit())
        run(apply_retention)
    assert (remaining(), archived(), len(list(stored_files.names()))) == (items, [], 1)
    advance(hours=7)
    run(apply_retention)
    retention.discard_abandoned_drafts()
    assert archived_keys() == sorted(item.key for item in items)
    assert len(list(stored_files.names())) == 1


def test_a_missing_key_stops_one_queue_and_loses_nothing(queue, driver, advance, settings):
    secret = add(QueueFactory(encrypted=True))
    add(queue)
    driver.complete_all()
    advance(days=31)
    settings.QC_ENCRYPTION_KEYS = ["another key"]
    run(apply_retention)
    assert remaining() == [secret]
    assert "which this server doesn't have" in secret.queue.sweeps.get().error
    settings.QC_ENCRYPTION_KEYS = []
    advance(minutes=3)
    run(apply_retention)
    assert (Item.objects.count(), len(archived()), secret.queue.sweeps.get().error) == (0, 2, "")


def test_an_item_whose_attachment_cannot_be_read_stays(queue, driver, advance):
    item, _ = add_many(queue, 2)
    driver.complete_all()
    default_storage.delete(attach(item, b"scan").path)
    advance(days=31)
    run(apply_retention)
    assert (remaining(), skipped(queue, Rule.FINISHED)) == ([item], {expiry.FILE_MISSING: 1})
