import pytest
from django.utils import timezone

from queues import limits
from queues.models import Item, Queue
from tests.driver import add, add_many, fresh
from tests.factories import FolderFactory, QueueFactory


@pytest.fixture
def queue(driver):
    return QueueFactory(name="Invoices", trigger=None, concurrency_limit=3, max_retries=1, retry_delay_ms=0)


@pytest.fixture
def performer(api_as):
    return api_as("performer")


def claim(api, **body):
    return api.post("/queues/invoices/claim", body or None).json()["items"]


def report(api, claimed, verb, body=None):
    return api.post(f"/attempts/{claimed['uniqueKey']}/{verb}", body)


def test_a_performer_claims_reports_progress_and_completes(queue, performer, api_as, advance):
    item = add(queue, {"Amount": 5})
    [claimed] = claim(performer)
    assert (claimed["content"], claimed["state"], claimed["idempotencyKey"]) == (
        {"Amount": 5},
        "active",
        item.key,
    )
    advance(minutes=1)
    assert (
        report(performer, claimed, "heartbeat", {"progress": "Half"}).json()["leaseUntil"]
        > claimed["leaseUntil"]
    )
    assert report(performer, claimed, "complete", {"result": {"ok": 1}}).json()["state"] == "completed"
    assert report(performer, claimed, "complete", {"result": 2}).status_code == 409
    assert fresh(item).result == {"ok": 1}
    [attempt] = api_as("viewer").get(f"/items/{item.key}/history").json()["items"]
    assert (attempt["performer"], attempt["progress"][0]["message"]) == (performer.user.username, "Half")
    assert attempt["durationMs"] >= 60_000


def test_claims_keep_to_the_limits_and_holds_of_the_queue(queue, performer, api_as):
    add_many(queue, 5)
    claimed = claim(performer, count=5)
    assert len(claimed) == 3
    report(performer, claimed[0], "complete")
    api_as("operator").post("/queues/invoices/pause", {})
    assert claim(performer) == []


def test_only_the_holder_of_a_claim_may_report(queue, performer, api_as):
    item = add(queue)
    assert report(performer, {"uniqueKey": item.unique_key}, "complete").status_code == 409
    assert api_as("manager").post("/queues/invoices/claim").status_code == 403
    assert api_as("performer", "Other").post("/queues/invoices/claim").status_code == 404
    [claimed] = claim(performer)
    for who, status in ((("performer",), 403), (("admin",), 403), (("performer", "Other"), 404)):
        for verb, body in (
            ("heartbeat", {}),
            ("complete", {}),
            ("fail", {"kind": "business", "message": ""}),
        ):
            assert report(api_as(*who), claimed, verb, body).status_code == status
    assert performer.get(f"/items/{item.key}/history").status_code == 403
    assert fresh(item).state == "active"


def test_an_application_failure_is_retried_and_its_old_claim_is_lost(queue, performer, api_as):
    item = add(queue)
    [old] = claim(performer)
    report(performer, old, "fail", {"kind": "application", "message": "Down", "traceback": "line 1"})
    [new] = claim(performer)
    assert report(performer, old, "heartbeat").status_code == 409
    failed = report(performer, new, "fail", {"kind": "business", "message": "Wrong"}).json()
    assert failed["error"] == {"kind": "business", "message": "Wrong"}
    viewer = api_as("viewer")
    page = viewer.get(f"/items/{item.key}/history?limit=1").json()
    rest = viewer.get(f"/items/{item.key}/history?limit=1&cursor={page['next']}").json()
    assert [page["items"][0]["uniqueKey"], rest["items"][0]["uniqueKey"]] == [
        new["uniqueKey"],
        old["uniqueKey"],
    ]
    assert rest["items"][0]["error"] == {"kind": "application", "message": "Down", "traceback": "line 1"}
    assert rest["next"] is None


def test_a_parent_comes_with_the_results_of_the_children_that_its_performer_may_see(queue, performer, driver):
    child, hidden = (
        add(QueueFactory(), reference="child"),
        add(QueueFactory(folder=FolderFactory(path="Other"))),
    )
    add(queue, children=[child, hidden], on_child_failure="wait")
    driver.complete_all({"total": 7})
    expected = {"key": child.key, "reference": "child", "state": "completed", "result": {"total": 7}}
    assert claim(performer)[0]["children"] == [expected]


def test_what_cannot_be_stored_is_escaped_and_the_pages_render(queue, performer, client_as):
    add_many(queue, 3)
    odd, failing, neighbour = claim(performer, count=3)
    text, escaped = "a\0b\ud800", "a\\u0000b\\ud800"
    assert report(performer, odd, "heartbeat", {"progress": text}).status_code == 200
    done = report(performer, odd, "complete", {"result": {text: [float("nan"), float("inf")]}}).json()
    assert done["result"] == {escaped: ["NaN", "Infinity"]}
    failed = report(
        performer, failing, "fail", {"kind": "business", "message": text, "traceback": text}
    ).json()
    assert failed["error"]["message"] == escaped
    assert Item.objects.get(state="active").key == neighbour["key"]
    client = client_as("reviewer")
    for path in (f"/items/{odd['key']}", f"/items/{failing['key']}", "/review"):
        assert escaped in client.get(path).text


def test_a_long_result_or_error_is_cut_and_the_outcome_stands(queue, performer):
    add_many(queue, 2)
    one, other = claim(performer, count=2)
    long = "x" * 2 * limits.RESULT_BYTES
    assert report(performer, one, "complete", {"result": long}).json()["result"]["cut"] is True
    message = report(performer, other, "fail", {"kind": "business", "message": long}).json()["error"][
        "message"
    ]
    assert message.endswith("[cut]")
    assert len(message.encode()) == limits.ERROR_BYTES


def test_a_running_item_can_be_finished_in_a_queue_that_is_being_deleted(queue, performer):
    add(queue)
    [claimed] = claim(performer)
    Queue.objects.filter(pk=queue.pk).update(deleted_at=timezone.now())
    assert report(performer, claimed, "heartbeat").status_code == 200
    assert report(performer, claimed, "complete").json()["state"] == "completed"
    assert performer.post("/queues/invoices/claim").status_code == 404
