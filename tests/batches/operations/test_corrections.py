import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from queues import limits
from queues.models import Item, Priority
from tests.batches.conftest import rows_of

INVOICES = "Id,Amount,Priority\n007,ten,Low\n008,=5,Low\n009,3,Low\n"


@pytest.fixture
def failed(start, driver):
    batch = start(INVOICES, columns={"reference": "Id", "priority": "Priority"})
    *bad, good = driver.claim()
    driver.fail(bad, "Not a number.")
    driver.complete([good])
    return batch


def send_back(api, batch, data):
    return api.client.post(f"/api{batch}/corrections", {"file": SimpleUploadedFile("fixed", data)})


def test_corrected_rows_retry_the_same_items_once(api, failed):
    fixed = api.get(f"{failed}/failed.csv").getvalue().replace(b"ten,Low", b"10,High")

    assert send_back(api, failed, fixed).json() == {"retried": 2, "corrected": 1, "skipped": 0}
    assert [(i.content, i.priority, i.attempt) for i in Item.objects.order_by("id")[:2]] == [
        ({"Id": "007", "Amount": "10", "Priority": "High"}, Priority.HIGH, 2),
        ({"Id": "008", "Amount": "=5", "Priority": "Low"}, Priority.LOW, 2),
    ]
    assert send_back(api, failed, fixed).json() == {"retried": 0, "corrected": 0, "skipped": 2}
    assert [api.get(failed).json()[name] for name in ("status", "runsRequested")] == ["running", 3]


def test_an_old_file_never_overwrites_a_newer_edit(api, failed):
    old, item = api.get(f"{failed}/failed.csv").getvalue(), Item.objects.get(reference="007")
    api.patch(f"/items/{item.key}", {"content": item.content | {"Amount": "11"}})

    assert send_back(api, failed, old).json() == {"retried": 1, "corrected": 0, "skipped": 1}
    assert Item.objects.get(reference="007").content["Amount"] == "11"


def test_an_unchanged_workbook_changes_no_content(api, failed):
    workbook = api.get(f"{failed}/failed.xlsx").getvalue()
    assert send_back(api, failed, workbook).json() == {"retried": 2, "corrected": 0, "skipped": 0}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"'=5,Low", b"5,Urgent", "Line 3: “Urgent”"),
        (b"Item key", b"Key", "“Item key” is missing"),
        (b"Item error", b"Notes", "no column “Notes”"),
    ],
)
def test_one_bad_correction_refuses_the_whole_file(api, failed, old, new, cause):
    reply = send_back(api, failed, api.get(f"{failed}/failed.csv").getvalue().replace(old, new))

    assert cause in reply.json()["message"]
    assert api.get(failed).json()["runsFailed"] == 2


def test_rows_of_another_batch_are_refused_and_viewers_correct_nothing(api, api_as, failed, start):
    rows = api.get(f"{failed}/failed.csv").getvalue()
    assert "no item with this key" in send_back(api, start(INVOICES), rows).json()["message"]
    assert send_back(api_as("viewer"), failed, rows).status_code == 403


def test_grouped_rows_are_corrected_inside_their_run(api, start, driver):
    batch = start(INVOICES, batchSize=3)
    driver.fail_all()
    send_back(api, batch, api.get(f"{batch}/failed.csv").getvalue().replace(b"ten", b"10"))

    assert [row[1] for row in rows_of(api.get(f"{batch}/results.csv"))] == ["Amount", "10", "'=5", "3"]


def test_failed_rows_are_retried_unless_the_batch_was_stopped(api, api_as, failed, start, driver):
    assert api_as("viewer").post(f"{failed}/retry-failed").status_code == 403
    reply = api_as("reviewer").post(f"{failed}/retry-failed").json()
    assert (reply["runsFailed"], reply["retry"]["done"], len(driver.claim())) == (0, 2, 2)

    stopped = start()
    api.post(f"{stopped}/stop")
    assert api.post(f"{stopped}/retry-failed").json()["code"] == "wrong_state"


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_file_with_too_much_text_is_refused_whole_with_the_line(api, failed, monkeypatch, form):
    rows = api.get(f"{failed}/failed.{form}").getvalue()
    monkeypatch.setattr(limits, "INLINE_BYTES", 100)
    reply = send_back(api, failed, rows)

    assert (reply.status_code, "line 3" in reply.json()["message"]) == (413, True)
    assert api.get(failed).json()["runsFailed"] == 2


@pytest.mark.parametrize(("route", "fields"), [("status", {"status": "Verified"}), ("abandon", {})])
def test_retrying_the_failed_rows_leaves_those_that_a_reviewer_closed(api, failed, driver, route, fields):
    closed = Item.objects.get(reference="007")
    assert api.post(f"/reviews/{route}", {"uniqueKeys": [closed.unique_key], **fields}).status_code == 200
    api.post(f"{failed}/retry-failed")
    assert [item.attempt for item in Item.objects.order_by("id")[:2]] == [1, 2]
