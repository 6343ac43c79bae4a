import json

import pytest
from django.test import Client

from queues.access.actor import Actor
from queues.engine import holds, locked
from queues.inputs.indexing import Action, FileChange
from queues.operations.indexing import add_changes
from queues.reports import indexing
from tests.driver import add, add_many, fresh
from tests.factories import QueueFactory


@pytest.fixture
def queue(db):
    return QueueFactory(is_default=True, max_retries=1)


def changed(queue, *change):
    add_changes(Actor.system(), queue, [FileChange(*map(str, change))], None)


def listed(api, query=""):
    return json.loads(api.get(f"/queue/items{query}").getvalue())["items"]


def test_status_counts_items_and_tells_the_holds_apart(queue, driver, api_as):
    api = api_as("operator")
    add_many(queue, 3)
    driver.claim(1)
    changed(queue, "/docs/a.txt", Action.INDEX)
    assert api.post("/queue/pause").json() == {"success": True, "message": "Queue paused"}
    counts = {"total_items": 4, "cooling_down": 1, "ready": 2, "processing": 1}
    flags = {"paused": True, "manually_paused": True, "scheduler_paused": False}
    assert api.get("/queue/status").json() == flags | counts
    with locked(queue) as ledger:
        holds.set_schedule_hold(ledger, queue, True)
    assert api.post("/queue/resume").json() == {"success": True, "message": "Queue resumed"}
    flags = {"paused": True, "manually_paused": False, "scheduler_paused": True}
    assert api.get("/queue/status").json() == flags | counts


def test_a_path_has_one_item_in_which_the_latest_action_wins(queue, driver, api_as, advance):
    changed(queue, "/docs/a.txt", Action.INDEX)
    advance(seconds=40)
    changed(queue, "/docs/a.txt", Action.MOVE, "/docs/b.txt")
    item = queue.items.get()
    added = item.created_at.timestamp()
    assert listed(api_as("viewer")) == [
        {
            "id": item.key,
            "file_path": "/docs/a.txt",
            "action": "move",
            "status": "cooling_down",
            "enqueued_at": added,
            "cooldown_expires_at": pytest.approx(added + 100, abs=15),
            "dest_path": "/docs/b.txt",
            "retry_count": 0,
        }
    ]


def test_changes_during_a_run_give_one_follow_up(queue, driver, api_as, advance):
    api = api_as("viewer")
    changed(queue, "/docs/a.txt", Action.INDEX)
    advance(seconds=61)
    driver.fail(driver.claim(), kind="application")
    advance(seconds=2)
    running = driver.claim()
    for action in (Action.INDEX, Action.INDEX, Action.DELETE):
        changed(queue, "/docs/a.txt", action)
    advance(seconds=61)
    assert driver.claim() == []
    rows = [(item["action"], item["status"], item["retry_count"]) for item in listed(api)]
    assert rows == [("index", "processing", 1), ("delete", "cooling_down", 0)]
    driver.complete(running)
    assert len(driver.claim()) == 1


def test_a_new_file_in_a_moved_files_place_does_not_hide_the_moved_one(queue, api_as, tmp_path):
    (tmp_path / "old.log").touch()
    changed(queue, tmp_path / "app.log", Action.MOVE, tmp_path / "old.log")
    changed(queue, tmp_path / "app.log", Action.INDEX)
    rows = [(item["file_path"], item["action"]) for item in listed(api_as("viewer"))]
    assert rows == [(str(tmp_path / name), "index") for name in ("app.log", "old.log")]


def test_the_list_has_every_item_once_whatever_its_content(queue, driver, api_as, monkeypatch):
    monkeypatch.setattr(indexing, "PAGE", 2)
    other, api = QueueFactory(), api_as("viewer")
    items = [*add_many(other, 8), add(other, {"action": ["x"], "file_path": 7})]
    driver.claim(3)
    assert [item["id"] for item in listed(api, f"?queue={other.code}")] == [item.key for item in items]
    assert listed(api) == []


def test_only_a_listed_item_that_is_not_running_can_be_removed(queue, driver, api_as):
    api, (running, waiting) = api_as("operator"), add_many(queue, 2)
    driver.claim(1)
    assert api.delete(f"/queue/items/{waiting.key}").json() == {"success": True, "message": "Item removed"}
    assert fresh(waiting).state == "canceled"
    for key in (waiting.key, add(QueueFactory()).key, "a1b2c3d4-e5f6-7890-abcd-ef1234567890", "nonsense"):
        reply = api.delete(f"/queue/items/{key}")
        assert (reply.status_code, reply.json()) == (404, {"success": False, "message": "Item not found"})
    reply = api.delete(f"/queue/items/{running.key}")
    assert (reply.status_code, reply.json()["success"]) == (409, False)


def test_refusals_have_the_same_body(queue, api_as):
    viewer, stranger = api_as("viewer"), api_as("manager", "Elsewhere")
    replies = [
        Client().get("/api/queue/status"),
        viewer.post("/queue/pause"),
        viewer.delete(f"/queue/items/{add(queue).key}"),
        api_as("performer").get("/queue/items"),
        stranger.get("/queue/items"),
        stranger.get(f"/queue/status?queue={queue.code}"),
    ]
    assert [reply.status_code for reply in replies] == [401, 403, 403, 403, 404, 404]
    assert all(reply.json().keys() == {"success", "message"} for reply in replies)
