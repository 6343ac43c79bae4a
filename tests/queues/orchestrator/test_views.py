from datetime import timedelta

import pytest

from queues.models import Item
from queues.operations.control import pause_queue
from queues.orchestrator.words import status_of
from tests.driver import add, add_many, fresh
from tests.factories import FolderFactory, QueueFactory

ODATA = "/org/tenant/orchestrator_/odata"
DONE = {"IsSuccessful": True}
pytestmark = pytest.mark.usefixtures("driver")


class Robot:
    def __init__(self, api, **headers):
        self.client, self.headers = api.client, headers

    def post(self, path, body):
        return self.client.post(f"{ODATA}/{path}", body, "application/json", headers=self.headers)

    def add(self, **item):
        return self.post("Queues/UiPathODataSvc.AddQueueItem", {"itemData": {"Name": "Invoices", **item}})

    def start(self, **item):
        body = {"transactionData": {"Name": "Invoices", "RobotIdentifier": "a", **item}}
        return self.post("Queues/UiPathODataSvc.StartTransaction", body)

    def finish(self, key, result):
        return self.post(f"Queues({key})/UiPathODataSvc.SetTransactionResult", {"transactionResult": result})

    def list(self, **options):
        query = {f"${name}": value for name, value in options.items()}
        return self.client.get(f"{ODATA}/QueueItems", query, headers=self.headers)


@pytest.fixture
def queue(db):
    return QueueFactory(name="Invoices", trigger=None, max_retries=1, retry_delay_ms=0)


@pytest.fixture
def robot(api_as, queue):
    return Robot(api_as("performer"))


def test_a_claim_lasts_a_day_and_an_empty_queue_answers_null(robot, queue):
    item = add(queue)
    assert robot.start().json()["Status"] == "InProgress"
    assert fresh(item).lease_until - fresh(item).started_at == timedelta(hours=24)
    assert robot.start().content == b"null"


@pytest.mark.parametrize("name", ["Id", "UniqueKey"])
def test_a_late_report_cannot_finish_the_next_attempt(robot, queue, name):
    item, first = add(queue), robot.start().json()
    failure = {"ProcessingException": {"Type": "ApplicationException", "Reason": "Down"}}
    assert robot.finish(first[name], failure).json()["Status"] == "New"
    second = robot.start().json()
    assert (second["Key"], second["RetryNumber"]) == (first["Key"], 1)
    assert robot.finish(first[name], DONE).status_code == 409
    done = robot.finish(second[name], DONE | {"Output": {"Rows": [1]}, "Progress": "Last"}).json()
    assert (done["Status"], done["Progress"], fresh(item).result) == ("Successful", "Last", {"Rows": [1]})


def test_a_business_exception_is_not_retried_and_keeps_its_details(robot, queue):
    add(queue)
    exception = {"Type": "BusinessException", "Reason": "No amount", "Details": "Line 3"}
    key = robot.start().json()["Key"]
    assert robot.finish(key, {"DeferDate": "2040-01-01T00:00:00Z"}).status_code == 422
    failed = robot.finish(key, {"IsSuccessful": False, "ProcessingException": exception}).json()
    assert (failed["Status"], failed["ProcessingException"]) == ("Failed", exception)


def test_a_transaction_with_content_claims_its_own_item_and_skips_no_other(robot, queue):
    waiting = add(queue)
    assert robot.start(SpecificContent={"Own": True}).json()["SpecificContent"] == {"Own": True}
    assert robot.start().json()["Key"] == waiting.key
    assert robot.start(Reference="A-1").status_code == 422


def test_a_transaction_that_may_not_start_adds_nothing(robot, queue, actor_as):
    assert robot.start(SpecificContent={}, DeferDate="2999-01-01T00:00:00Z").status_code == 409
    pause_queue(actor_as("operator"), queue.code)
    assert robot.start(SpecificContent={"A": 1}).status_code == 409
    assert not Item.objects.exists()


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"SpecificContent": {"Lines": [1]}}, "“Lines” holds an object or a list"),
        ({"SpecificContents": {"A": 1}}, "SpecificContents"),
        ({"Reference": "x" * 129}, "Reference"),
        ({"Name": "a\0"}, "NUL"),
    ],
)
def test_a_bad_item_is_refused_with_its_cause(robot, item, cause):
    reply = robot.add(**item)
    assert reply.status_code == 422 and cause in reply.json()["message"]
    assert not Item.objects.exists()


@pytest.mark.parametrize(
    ("commit", "added"), [("AllOrNothing", 0), ("StopOnFirstFailure", 1), ("ProcessAllIndependently", 2)]
)
def test_a_bulk_add_names_what_it_refused(robot, commit, added):
    entries = [{"specificContent": {"A": 1}}, {"SpecificContent": {"A": {}}}, {"Priority": None}]
    body = {"queueName": "Invoices", "commitType": commit, "queueItems": entries}
    reply = robot.post("Queues/UiPathODataSvc.BulkAddQueueItems", body).json()
    [failed] = reply["FailedItems"]
    assert (reply["Success"], failed["Ordinal"], Item.objects.count()) == (False, 1, added)
    assert "“A” holds an object" in failed["ErrorMessage"]


def test_the_folder_header_picks_among_queues_of_one_name(api_as, queue):
    other = QueueFactory(name="Invoices", code="other", folder=FolderFactory(path="Finance"))
    admin, path = api_as("admin"), {"x-uipath-folderpath": "Finance"}
    for headers, wanted in [({}, queue), (path, other), ({"x-uipath-folderkey": other.folder_id}, other)]:
        assert Robot(admin, **headers).add().json()["QueueDefinitionKey"] == str(wanted.uuid)
    assert Robot(admin, **path, **{"x-uipath-folderkey": queue.folder_id}).add().status_code == 422


def test_roles_and_claims_bind_robots(robot, api_as, client_as, queue):
    item = add(queue)
    claim = robot.start().json()["Id"]
    stranger = Robot(api_as("performer", "Finance"))
    assert stranger.add().status_code == 404
    hidden = stranger.finish(claim, DONE)
    assert hidden.status_code == 404 and item.key[:13] not in hidden.json()["message"]
    assert Robot(api_as("performer")).finish(claim, DONE).status_code == 403
    assert Robot(api_as("viewer")).add().status_code == 403
    assert robot.list().status_code == 403
    assert client_as("admin").get(f"{ODATA}/QueueItems").status_code == 401


def test_a_list_filters_and_pages(robot, api_as):
    keys = [item.key for item in add_many(QueueFactory(name="Bob's and Co"), 3)]
    robot.add(Reference="A-1")
    viewer, named = Robot(api_as("viewer")), "QueueDefinitionName eq 'Bob's and Co'"
    first = viewer.list(filter=f"{named} and Status eq 'New'", top=2).json()
    rest = viewer.client.get(first["@odata.nextLink"]).json()
    assert [row["Key"] for row in first["value"] + rest["value"]] == keys[::-1]
    assert first["@odata.count"] == 3 and "@odata.nextLink" not in rest
    assert viewer.list(filter="Reference eq 'A-1'").json()["@odata.count"] == 1
    assert viewer.list(filter="Status eq 'Failed'").json()["value"] == []
    for wrong in ({"filter": "Id gt 3"}, {"filter": "Reference eq 'A' or Id gt 3"}, {"orderby": "Id"}):
        assert viewer.list(**wrong).status_code == 422


def test_every_refusal_is_json(robot):
    assert robot.post("Assets", {}).json()["code"] == "not_found"
    assert robot.post("Queues/UiPathODataSvc.AddQueueItem", "{").json()["code"] == "invalid"


def test_stalled_items_read_abandoned_and_earlier_attempts_retried():
    pairs = [("failed", "stalled"), ("failed", "timeout"), ("retried", "stalled"), ("canceled", None)]
    assert [status_of(*pair) for pair in pairs] == ["Abandoned", "Failed", "Retried", "Deleted"]
