import pytest

from tests.driver import fresh
from tests.factories import MembershipFactory, QueueFactory

LEGAL = {"folder": "Legal"}


@pytest.fixture
def owner(api_as):
    api = api_as("manager")
    MembershipFactory(user=api.user, role="manager", folder__path="Legal")
    return api


def test_a_shared_queue_is_reached_by_the_other_folders_roles_until_it_is_unshared(owner, api_as, queue):
    guest = api_as("manager", "Legal")
    assert api_as("manager").post("/queues/invoices/share", LEGAL).status_code == 404
    assert api_as("operator").post("/queues/invoices/share", {"folder": "Shared"}).status_code == 403
    assert owner.post("/queues/invoices/share", LEGAL).json()["folders"] == ["Shared", "Legal"]

    assert guest.get("/queues?folder=Legal").json()["items"][0]["folders"] == ["Legal"]
    assert guest.patch("/queues/invoices", {"version": 2, "priority": 1}).status_code == 200
    assert guest.patch("/queues/invoices", {"version": 3, **LEGAL}).status_code == 403
    assert guest.delete("/queues/invoices").status_code == 403
    assert guest.post("/queues/invoices/unshare", LEGAL).status_code == 200
    assert guest.get("/queues/invoices").status_code == 404


def test_a_name_is_unique_in_every_folder_that_a_queue_is_in(owner, queue):
    QueueFactory(name="Invoices", code="theirs", folder__path="Legal")
    assert owner.post("/queues/invoices/share", LEGAL).json()["code"] == "duplicate"

    owner.patch("/queues/theirs", {"version": 1, "name": "Contracts"})
    owner.post("/queues/invoices/share", LEGAL)
    assert owner.post("/queues", {"name": "Invoices", **LEGAL}).json()["code"] == "duplicate"
    assert owner.patch("/queues/invoices", {"version": 2, "name": "Contracts"}).json()["code"] == "duplicate"


def test_a_queue_leaves_its_own_folder_only_for_another(owner, queue):
    assert owner.post("/queues/invoices/unshare", {"folder": "Shared"}).json()["code"] == "wrong_state"
    owner.post("/queues/invoices/share", LEGAL)
    assert owner.post("/queues/invoices/unshare", {"folder": "Shared"}).json()["folders"] == ["Legal"]
    assert fresh(queue).folder.path == "Legal"


def test_the_journal_does_not_name_the_folder_that_a_queue_or_trigger_came_from(api_as):
    reader, admin = api_as("viewer"), api_as("admin")
    queue = QueueFactory(folder__path="Merger")
    admin.patch(f"/queues/{queue.code}", {"version": 1, "folder": "Shared"})
    admin.patch(f"/triggers/{queue.trigger.uuid}", {"folder": "Shared"})
    journal = reader.get("/journal")
    told = [(entry["folder"], entry["details"]["after"]) for entry in journal.json()["items"]]
    assert told == [("Shared", {"folder": "another folder"})] * 2
    assert "Merger" not in journal.text
