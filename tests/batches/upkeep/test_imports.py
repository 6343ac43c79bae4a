import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from batches.importing import entries, reading
from batches.models import Batch, Upload
from batches.reports import preview
from batches.upkeep.imports import MOST_READINGS, import_files, next_to_read
from queues import limits, stored_files
from queues.models import Item, ItemGroup, StagedChunk
from queues.upkeep.groups import catch_up_groups
from tests.batches.conftest import numbered, rows_of


class Crash(BaseException):
    pass


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(limits, "INLINE_BYTES", 500)
    monkeypatch.setattr(entries, "STEP", 10)
    settings.MEDIA_ROOT = tmp_path


@pytest.fixture
def upload(api, queue):
    def upload(text):
        file = SimpleUploadedFile("big.csv", text.encode())
        reply = api.client.post(f"/api/queues/{queue.code}/batches", {"file": file})
        assert (reply.status_code, reply.json()["importing"]) == (202, True)
        return f"/batches/{reply.json()['id']}"

    return upload


@pytest.fixture
def crash_in_third_piece(monkeypatch):
    stage, calls = reading._stage, []

    def crashing(*arguments):
        stage(*arguments)
        calls.append(arguments)
        if len(calls) == 3:
            raise Crash

    monkeypatch.setattr(reading, "_stage", crashing)


def upkeep():
    while import_files():
        pass
    while catch_up_groups():
        pass


def test_a_crashed_import_runs_no_row_and_then_goes_on_where_it_was(
    api, upload, driver, advance, crash_in_third_piece, tmp_path, django_capture_on_commit_callbacks
):
    batch, second = upload(numbered(100)), upload(numbered(100))
    assert b"Row 1" not in (tmp_path / Upload.objects.first().path).read_bytes()
    api.post(f"{second}/stop")
    with pytest.raises(Crash):
        import_files()
    assert (driver.claim(), next_to_read()) == ([], None)
    assert api.get(f"{batch}/results.csv").status_code == 409

    advance(seconds=21)
    with django_capture_on_commit_callbacks(execute=True):
        upkeep()

    assert [int(item.content["Number"]) for item in Item.objects.order_by("id")] == list(range(100))
    assert [api.get(batch).json()[name] for name in ("importing", "runsRequested", "rows")] == [
        False,
        100,
        100,
    ]
    assert [api.get(second).json()[name] for name in ("status", "error")] == ["canceled", None]
    assert not list(stored_files.names("uploads"))


def test_a_large_file_that_is_refused_closes_with_its_cause_and_no_rows(api, upload, driver):
    batch = upload(numbered(100) + "1,2,3\n")
    upkeep()

    closed = api.get(batch).json()
    assert (closed["status"], closed["importing"], closed["runsRequested"]) == ("canceled", False, 0)
    assert "Line 102" in closed["error"]
    assert not any(model.objects.exists() for model in (Item, StagedChunk, Upload))


def test_a_request_that_dies_while_reading_leaves_no_batch(api, start, driver, advance, crash_in_third_piece):
    with pytest.raises(Crash):
        start(numbered(40))
    assert api.get("/batches").json()["items"] == []

    advance(seconds=21)
    upkeep()
    assert not any(model.objects.exists() for model in (Batch, ItemGroup, StagedChunk, Item))


def test_a_large_file_at_a_url_is_fetched_in_the_background(api, queue, driver, server):
    server.reply("*", body=numbered(100))
    reply = api.post(f"/queues/{queue.code}/batches", {"csvUrl": server.url("/big.csv")})
    upkeep()

    assert reply.status_code == 202
    assert api.get(f"/batches/{reply.json()['id']}").json()["runsRequested"] == 100


def test_an_import_waits_for_a_missing_key_and_loses_nothing(api, upload, driver, advance, settings):
    settings.QC_ENCRYPTION_KEYS = ["first key"]
    batch = upload(numbered(100))
    settings.QC_ENCRYPTION_KEYS = ["second key"]
    other = upload(numbered(60))
    for _ in range(MOST_READINGS + 2):
        upkeep()
        advance(seconds=21)
    assert [api.get(path).json()["runsRequested"] for path in (batch, other)] == [0, 60]

    settings.QC_ENCRYPTION_KEYS = ["second key", "first key"]
    upkeep()
    assert [api.get(batch).json()[name] for name in ("error", "runsRequested")] == [None, 100]


def test_the_preview_of_a_large_file_says_how_far_it_checked_and_the_import_checks_the_rest(
    api, queue, upload, driver, server, monkeypatch
):
    monkeypatch.setattr(preview, "CHECKED_BYTES", 500)
    text = numbered(3000) + "1,2,3\n"
    server.reply("*", body=text)
    seen = api.post(f"/queues/{queue.code}/batches/preview", {"csvUrl": server.url()}).json()
    assert (seen["estimated"], seen["rowsChecked"], seen["problemCount"]) == (True, 10, 0)

    monkeypatch.setattr(entries, "STEP", 1000)
    listed = api.post(f"/queues/{queue.code}/batches/problems.csv", {"csvUrl": server.url()})
    assert [(row[0], row[2:]) for row in rows_of(listed)[1:]] == [("3002", ["1", "2", "3"])]
    batch = upload(text)
    upkeep()
    assert "Line 3002" in api.get(batch).json()["error"]
