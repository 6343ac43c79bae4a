import uuid

import pytest

from queues.engine import holds, locked
from queues.models import JournalEntry, Queue
from tests.driver import add, fresh
from tests.factories import MembershipFactory, QueueFactory, TriggerFactory


@pytest.fixture
def api(api_as):
    return api_as("manager")


def create(api, name, **options):
    reply = api.post("/queues", {"name": name, **options})
    assert reply.status_code == 201, reply.content
    return reply.json()


def change(api, code, **values):
    return api.patch(f"/queues/{code}", {"version": Queue.objects.get(code=code).version, **values})


def test_a_new_queue_has_the_stated_defaults_and_is_found_by_id_code_and_name(api):
    queue = create(api, "Supplier Invoices")
    create(api, "Other")

    assert (queue["code"], queue["uri"], queue["status"]) == ("supplier-invoices", "Workspace", "waiting")
    assert (queue["priority"], queue["concurrencyLimit"], queue["breakerThreshold"]) == (500, 10, 25)
    assert (queue["creator"], queue["folder"], queue["holds"]) == (api.user.username, "Shared", [])
    assert api.get(f"/queues/{queue['id']}").json() == api.get("/queues/supplier-invoices").json() == queue
    assert api.get("/queues?name=invoi").json() == {"items": [queue], "next": None}
    assert [row["name"] for row in api.get("/queues?limit=1").json()["items"]] == ["Other"]


def test_generated_codes_are_unique_and_never_a_route_or_an_id(api):
    like_an_id = str(uuid.uuid4())
    codes = [create(api, name)["code"] for name in ("New", "A b", "a-B", "請求", like_an_id)]
    assert codes == ["new-2", "a-b", "a-b-2", "queue", f"{like_an_id}-2"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("code", code) for code in ("new", "a/b", "..", str(uuid.UUID(int=7)))),
        ("name", " "),
        ("description", "\0"),
        ("priority", 1001),
        ("maxRetries", 51),
        ("concurrencyLimit", 0),
        ("retentionAction", "Burn"),
        ("triggerId", "unknown"),
        ("parent", "unknown"),
        ("dlqAutoRetry", True),
    ],
)
def test_bad_input_names_its_field_and_stores_nothing(api, field, value):
    reply = api.post("/queues", {"name": "A", field: value})
    assert reply.status_code == 422
    assert list(reply.json()["details"]["fields"]) == [field]
    assert not Queue.objects.exists()


def test_a_name_or_code_is_taken_once(api, queue):
    assert api.post("/queues", {"name": "Invoices"}).json()["code"] == "duplicate"
    assert api.post("/queues", {"name": "B", "code": "invoices"}).json()["code"] == "duplicate"


def test_only_managers_configure_and_other_folders_see_nothing(api_as, queue):
    operator, stranger = api_as("operator"), api_as("manager", "Legal")
    for api, status in ((operator, 403), (stranger, 404)):
        assert api.post("/queues", {"name": "A"}).status_code == status
        assert change(api, "invoices", priority=1).status_code == status
        assert api.get("/queues/invoices/webhook-secret").status_code == status
        assert api.post("/queues/invoices/webhook-secret/rotate").status_code == status
    assert stranger.get("/queues").json()["items"] == []
    body = {"name": "A", "folder": "Legal", "triggerId": queue.trigger.public_id}
    assert stranger.post("/queues", body).status_code == 422


def test_a_change_needs_the_current_version_which_items_do_not_move(api, queue):
    add(queue)
    changed = api.patch("/queues/invoices", {"version": 1, "concurrencyLimit": None}).json()
    stale = api.patch("/queues/invoices", {"version": 1, "priority": 7})

    assert (changed["version"], changed["concurrencyLimit"]) == (2, None)
    assert (changed["modifier"], changed["triggerId"]) == (api.user.username, queue.trigger.public_id)
    assert (stale.status_code, stale.json()["code"], fresh(queue).priority) == (409, "stale_version", 500)
    assert api.patch("/queues/invoices", {"priority": 7}).status_code == 422
    details = JournalEntry.objects.get(action="queue.updated").details
    assert details == {"before": {"concurrency_limit": 10}, "after": {"concurrency_limit": None}}


def test_nesting_sets_the_uri_passes_holds_down_and_refuses_cycles(api, queue):
    with locked(queue, descendants=True) as ledger:
        holds.pause(ledger, queue, "operator")
    create(api, "Europe", parent="invoices")
    lowest = create(api, "France", parent="europe")

    assert (lowest["uri"], lowest["holds"]) == ("Workspace/Invoices/Europe", ["parent"])
    assert change(api, "invoices", parent="france").status_code == 422
    assert change(api, "invoices", parent="invoices").status_code == 422
    change(api, "europe", parent=None)
    assert api.get("/queues/france").json()["holds"] == []


def test_an_ancestor_in_another_folder_is_not_named(api_as, queue):
    stranger = api_as("manager", "Legal")
    QueueFactory(name="Contracts", folder__path="Legal", parent=queue)
    seen = change(stranger, "contracts", priority=1).json()

    assert (seen["uri"], seen["parent"]) == ("Workspace/…", None)
    MembershipFactory(user=stranger.user, role="viewer")
    assert stranger.post("/queues", {"name": "B", "folder": "Legal", "parent": "invoices"}).status_code == 403


def test_a_default_passes_on_only_by_the_will_of_its_manager(api, api_as):
    old = QueueFactory(name="Old", is_default=True)
    stranger = api_as("manager", "Legal")
    for flag in ("default", "computeDefault"):
        assert stranger.post("/queues", {"name": "A", "folder": "Legal", flag: True}).status_code == 403
    assert change(api, "old", default=False).status_code == 422

    assert create(api, "Next", default=True, computeDefault=True)["default"]
    assert not fresh(old).is_default
    assert not change(api, "next", computeDefault=False).json()["computeDefault"]


@pytest.mark.parametrize("encrypted", [True, False])
def test_encryption_is_fixed_once_the_queue_has_held_an_item(api, queue, encrypted):
    assert change(api, "invoices", encrypted=encrypted).json()["encrypted"] is encrypted
    add(queue)
    assert change(api, "invoices", encrypted=not encrypted).json()["code"] == "wrong_state"


def test_turning_the_breaker_off_lets_the_queue_go(api, queue, driver):
    change(api, "invoices", breakerThreshold=1)
    add(queue)
    driver.fail_all(kind="application")

    assert fresh(queue).holds == ["breaker"]
    assert change(api, "invoices", breakerThreshold=None).json()["holds"] == []


def test_a_trigger_that_its_manager_cannot_see_does_not_block_other_changes(api):
    trigger = TriggerFactory(folder__path="Legal")
    QueueFactory(name="A", trigger=trigger)
    assert change(api, "a", triggerId=trigger.public_id, priority=1).status_code == 200


def test_rotating_replaces_the_webhook_secret(api):
    create(api, "A")
    old = api.get("/queues/a/webhook-secret").json()["secret"]
    new = api.post("/queues/a/webhook-secret/rotate").json()["secret"]

    assert old.startswith("whsec_")
    assert old != new == api.get("/queues/a/webhook-secret").json()["secret"]


def test_setting_the_status_pauses_and_resumes_without_moving_the_version(api_as, queue):
    api, child = api_as("manager"), QueueFactory(parent=queue)
    for status, own, inherited in (("paused", ["manual"], ["parent"]), ("waiting", [], [])):
        reply = api.patch("/queues/invoices", {"version": 1, "status": status}).json()
        assert (reply["status"], reply["holds"], reply["version"]) == (status, own, 1)
        assert api.get(f"/queues/{child.code}").json()["holds"] == inherited
    assert [entry["action"] for entry in api.get("/journal").json()["items"]] == [
        "queue.resumed",
        "queue.paused",
    ]


def test_a_change_from_one_to_true_is_a_change(api_as, queue):
    api = api_as("manager")
    for version, value in enumerate((1, True), start=1):
        api.patch("/queues/invoices", {"version": version, "metadata": {"urgent": value}})
    assert api.get("/queues/invoices").json()["metadata"]["urgent"] is True
