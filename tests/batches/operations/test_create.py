from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from batches.models import Batch, SkippedRows
from queues.models import Item, ItemGroup, JournalEntry, Priority, ReservedReference, StagedChunk
from tests.batches.conftest import numbered, rows_of
from tests.factories import FolderFactory, QueueFactory, TriggerFactory

RAGGED = "A,B\n1,2\n3,4\n5,6\n7,8,9\n10,11\n"


def contents():
    return [item.content for item in Item.objects.order_by("id")]


def test_a_file_with_a_mark_and_semicolons_gives_the_rows_of_a_clean_one(api, queue, driver):
    file = SimpleUploadedFile("März.csv", "\ufeffId;Ort\r\n007;Köln\r\n007;Köln\r\n".encode())
    fields = {"file": file, "columns": '{"reference": "Id"}'}
    reply = api.client.post(f"/api/queues/{queue.code}/batches", fields)

    assert reply.status_code == 201
    assert reply.json() | {"name": "März.csv", "status": "pending", "runsRequested": 2} == reply.json()
    assert contents() == [{"Id": "007", "Ort": "Köln"}] * 2
    assert {(item.reference, item.trigger_id) for item in Item.objects.all()} == {("007", queue.trigger_id)}


def test_only_named_columns_are_mapped_and_dates_follow_the_order_and_zone(start, driver):
    text = "Reference,Priority,Due\nA,high,01/02/2031\n"
    start(text)
    start(
        text, columns={"priority": "Priority", "dueDate": "Due"}, dateOrder="dayFirst", timeZone="Asia/Tokyo"
    )

    assert list(Item.objects.order_by("id").values_list("reference", "priority", "due_at")) == [
        (None, Priority.NORMAL, None),
        (None, Priority.HIGH, datetime(2031, 1, 31, 15, tzinfo=UTC)),
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"csvData": "A,B\n"}, "a header but no rows"),
        ({"csvData": ""}, "empty"),
        ({"csvData": RAGGED}, "Line 5"),
        ({"csvData": "A,B\n1,\ud800\n"}, "Line 2"),
        ({"csvData": numbered(4500) + '1,"open\n'}, "Line 4502"),
        ({"csvData": "Due\n01/02/2031\n", "columns": {"dueDate": "Due"}}, "day-first or month-first"),
        ({"csvData": "P\nx\n", "columns": {"priority": "P"}, "commitType": "StopOnFirstFailure"}, "no row"),
        ({"csvData": "A\n1\n", "columns": {"reference": "B"}}, "No column is called"),
        ({"csvData": "A\n1\n", "triggerId": "absent"}, "no trigger “absent”"),
        ({"csvData": "A\n1\n", "batchSize": 0}, "batchSize"),
        ({"csvData": "A\n1\n", "onDoneWebhookUrl": "http://127.0.0.1:9/"}, "QC_ALLOWED_NETWORKS"),
        ({}, "exactly one"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(api, queue, driver, fields, cause):
    reply = api.post(f"/queues/{queue.code}/batches", fields)

    assert (reply.status_code, cause in reply.json()["message"]) == (422, True), reply.content
    for model in (Batch, ItemGroup, Item, StagedChunk, SkippedRows, ReservedReference, JournalEntry):
        assert not model.objects.exists()


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize(
    ("commit", "kept"),
    [("StopOnFirstFailure", ["1", "3", "5"]), ("ProcessAllIndependently", ["1", "3", "5", "10"])],
)
def test_the_commit_type_decides_which_rows_run_and_the_rest_are_listed(
    api, start, driver, commit, kept, size
):
    batch = start(RAGGED, commitType=commit, batchSize=size)

    assert [row[0] for row in rows_of(api.get(f"{batch}/results.csv"))[1:]] == kept
    assert [(row[0], row[2:]) for row in rows_of(api.get(f"{batch}/skipped.csv"))[1:]] == [
        ("5", ["7", "8", "9"])
    ]
    assert api.get(batch).json()["rowsSkipped"] == 1


def test_batch_size_groups_rows_into_runs(start, driver):
    start("A\n1\n2\n3\n", batchSize=2)
    assert contents() == [
        {"batchIndex": 0, "rows": [{"A": "1"}, {"A": "2"}]},
        {"batchIndex": 1, "rows": [{"A": "3"}]},
    ]


def test_a_repeated_file_is_pointed_out_and_a_unique_queue_reports_its_duplicates(api, driver):
    path = f"/queues/{QueueFactory(enforce_unique_reference=True).code}/batches"
    body = {"csvData": "Reference,Amount\nA,1\nB,2\n"}
    first = api.post(path, body).json()

    preview = api.post(f"{path}/preview", body).json()
    assert (preview["sameFileAs"], preview["problemCount"]) == (first["id"], 2)
    assert [problem["line"] for problem in api.post(path, body).json()["details"]["problems"]] == [2, 3]
    assert Item.objects.count() == 2


def test_a_file_is_fetched_from_its_url(api, queue, driver, server):
    server.reply("/exports/march.csv", body=numbered(2))
    server.reply("/gone.csv", status=404)
    path = f"/queues/{queue.code}/batches"

    batch = api.post(path, {"csvUrl": server.url("/exports/march.csv?key=1")}).json()
    assert (batch["name"], batch["runsRequested"]) == ("march.csv", 2)
    assert "HTTP 404" in api.post(path, {"csvUrl": server.url("/gone.csv")}).json()["message"]


@pytest.mark.parametrize(("who", "status"), [(["reviewer"], 403), (["manager", "Sales"], 404)])
def test_batches_need_an_operator_of_the_queue(api_as, queue, start, who, status):
    other, batch = api_as(*who), start()
    for path in (f"/queues/{queue.code}/batches", f"/queues/{queue.code}/batches/preview"):
        assert other.post(path, {"csvData": "A\n1\n"}).status_code == status
    for action in ("stop", "pause", "resume", "archive", "deliveries/msg_1/redeliver"):
        assert other.post(f"{batch}/{action}").status_code == status
    assert other.delete(batch).status_code == status
    for part in ("", "/results.csv", "/failed.xlsx", "/skipped.csv", "/deliveries"):
        assert other.get(batch + part).status_code == (200 if status == 403 else 404)
    assert len(other.get("/batches").json()["items"]) == (status == 403)


@pytest.mark.parametrize(("folder", "shown"), [("Shared", True), ("Sales", False)])
def test_the_preview_shows_a_request_only_to_those_who_may_see_its_trigger(api, folder, shown):
    url = "https://example.com/hidden/{B}"
    trigger = TriggerFactory(kind="http", url=url, method="POST", folder=FolderFactory(path=folder))
    path = f"/queues/{QueueFactory(trigger=trigger).code}/batches/preview"
    assert (b"/hidden/1" in api.post(path, {"csvData": "B\n1\n"}).content) == shown


def test_a_batchs_settings_start_another_with_a_new_file(api, queue, driver):
    trigger, route = TriggerFactory(), f"/queues/{queue.code}/batches"
    fields = {"triggerId": trigger.name, "columns": {"reference": "No"}, "delimiter": ";", "name": "March"}
    first = api.post(route, {"csvData": "No;Amount\n1;2\n", **fields}).json()
    again = api.get(f"/batches/{first['id']}/again").json()

    second = api.post(route, {**again["settings"], "csvData": "Amount,No\n3,4\n"}).json()
    item = Item.objects.latest("id")
    assert (again["headers"], item.reference, item.trigger) == (["No", "Amount"], "4", trigger)
    assert second["name"] != "March"
