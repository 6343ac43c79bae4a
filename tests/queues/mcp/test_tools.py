import re
import subprocess
import sys

import pytest
from django.core.management import call_command
from django.db import OperationalError

from queues.errors import NotFound, Unauthorized
from queues.mcp.words import RUN_FILTERS, told_priority
from queues.models import JournalEntry, Queue
from queues.operations import items
from tests.driver import add, fresh
from tests.factories import QueueFactory
from tests.harness.stack import CHECKOUT

PREFIX = "queue-management_"
ACCEPT = {"Accept": "application/json, text/event-stream"}


def send(client, method, params=None, **headers):
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    return client.post("/mcp", body, "application/json", headers=ACCEPT | headers)


def call(api, tool, **arguments):
    """The structured reply, or the text of a tool error."""
    result = send(api.client, "tools/call", {"name": PREFIX + tool, "arguments": arguments}).json()["result"]
    return result["content"][0]["text"] if result.get("isError") else result["structuredContent"]


@pytest.fixture
def tools(api_as):
    listed = send(api_as("viewer").client, "tools/list").json()["result"]["tools"]
    return {tool["name"].removeprefix(PREFIX): tool for tool in listed}


def test_the_tools_have_the_parameters_and_marks_that_the_manual_gives(tools):
    manual = (CHECKOUT / "docs/mcp.md").read_text()
    rows = re.findall(r"^\| `([a-z_]+)` \| (?:`(.*?)` )?\| (\w+) \|", manual, re.MULTILINE)
    assert len(rows) == len(tools) == 18
    for name, parameters, role in rows:
        schema, marks = tools[name]["inputSchema"], tools[name]["annotations"]
        told = [key + ("" if key in schema.get("required", ()) else "?") for key in schema["properties"]]
        assert ", ".join(told) == parameters
        assert all(one["description"] and one["type"] for one in schema["properties"].values())
        assert marks["readOnlyHint"] == (role == "viewer")
        assert marks["destructiveHint"] == (name in ("delete_queue", "stop_batch", "delete_batch"))
    assert "ASK THE USER" in tools["create_batch"]["description"]


def test_numbers_state_their_defaults_and_ranges(tools):
    def number(tool, name):
        schema = tools[tool]["inputSchema"]["properties"][name]
        assert schema["type"] == "number"
        return schema["minimum"], schema["maximum"], schema.get("default", "none")

    assert number("create_queue", "maxRetries") == (0, 3, 0)
    assert number("create_queue", "priority") == (1, 10, 5)
    assert number("update_queue", "priority") == (1, 10, "none")
    assert number("get_queue_runs", "limit") == (1, 1000, 50)


@pytest.mark.parametrize(
    "wrong",
    [
        {"priority": 0},
        {"priority": 11},
        {"maxRetries": 4},
        {"concurrencyLimit": 0},
        {"concurrencyLimit": 1.5},
        {"concurrencyLimit": True},
        {"name": "a\0b"},
        {"colour": "red"},
    ],
)
def test_a_wrong_argument_is_named_with_the_next_step(api_as, wrong):
    error = call(api_as("manager"), "create_queue", **{"name": "A", "concurrencyLimit": 1} | wrong)
    assert error.startswith(f"invalid: {next(iter(wrong))}: ")
    assert "Next: Correct the arguments" in error
    assert not Queue.objects.filter(name="A").exists()


def test_priority_is_stored_highest_first_and_read_as_the_nearest_step(api_as):
    created = call(api_as("manager"), "create_queue", name="A", concurrencyLimit=3.0, priority=2)
    assert (created["priority"], Queue.objects.get(name="A").priority) == (2, 800)
    assert [told_priority(stored) for stored in (1000, 870, 540, 20, 0)] == [1, 1, 5, 10, 10]


def test_a_manager_of_one_folder_creates_queues_there(api_as):
    api = api_as("manager", "Finance")
    assert call(api, "create_queue", name="A", concurrencyLimit=1)["folders"] == ["Finance"]


def test_an_update_changes_only_what_is_given_and_refuses_a_stale_version(api_as):
    api, queue = api_as("manager"), QueueFactory(priority=540, max_retries=20)
    assert call(api, "update_queue", queueId=queue.code, name="New", priority=None, version=1)["version"] == 2
    error = call(api, "update_queue", queueId=queue.code, name="Newer", version=1)
    assert error.startswith("stale_version") and "get_queue" in error
    assert (fresh(queue).name, fresh(queue).priority, fresh(queue).max_retries) == ("New", 540, 20)


def test_tools_act_with_the_roles_of_the_token(api_as, queue):
    stranger, operator = api_as("manager", "Finance"), api_as("operator")
    assert call(stranger, "list_queues") == {"queues": []}
    assert call(stranger, "list_triggers") == {"triggers": []}
    for tool in ("get_queue", "get_queue_runs", "get_queue_stats", "explain_queue", "list_failures"):
        assert call(stranger, tool, queueId=queue.code).startswith("not_found")
    assert call(api_as("viewer"), "pause_queue", queueId=queue.code).startswith("forbidden")
    assert call(operator, "delete_queue", queueId=queue.code).startswith("forbidden")
    assert call(operator, "pause_queue", queueId=queue.code)["holds"] == ["manual"]
    assert JournalEntry.objects.get(action="queue.paused").actor == operator.user.username


def test_each_status_lists_its_own_runs(api_as, actor_as, queue, driver):
    keys = {}
    for status, kind in {"FAILED": "business", "TIMEOUT": "timeout", "ERROR": "application"}.items():
        keys[status] = add(queue).key
        driver.fail_all(kind=kind)
    keys["COMPLETE"] = add(queue).key
    driver.complete_all()
    keys["RUNNING"] = add(queue).key
    driver.claim()
    keys["CANCELED"] = items.delete_item(actor_as("operator"), add(queue).key).key
    keys["PENDING"] = add(queue).key
    api = api_as("viewer")
    for status in RUN_FILTERS:
        runs = call(api, "get_queue_runs", queueId=queue.code, status=status.lower())["runs"]
        assert [(run["id"], run["status"]) for run in runs] == [(keys[status], status)]
    newest = call(api, "get_queue_runs", queueId=queue.code, limit=2)
    assert (len(newest["runs"]), newest["total"]) == (2, 7)
    assert "PENDING, RUNNING" in call(api, "get_queue_runs", queueId=queue.code, status="DONE")


def test_stats_cover_the_queues_life_unless_dates_are_given(api_as, queue, driver, advance):
    add(queue)
    driver.complete_all()
    advance(days=3)
    api = api_as("viewer")
    assert call(api, "get_queue_stats", queueId=queue.code)["successful"] == 1
    assert call(api, "get_queue_stats", queueId=queue.code, endDate="2001-01-01T00:00:00Z")["successful"] == 0


def test_a_batch_is_reached_only_through_its_own_queue(api_as, queue):
    api = api_as("operator")
    batch = call(api, "create_batch", queueId=queue.code, triggerId=queue.trigger.name, csvData="A\n1\n")
    error = call(api, "stop_batch", queueId=QueueFactory().code, batchId=batch["id"])
    assert error.startswith("not_found") and str(queue.uuid) in error
    assert call(api, "get_batch_status", queueId=queue.code, batchId=batch["id"])["status"] == "pending"
    for _ in range(2):
        assert call(api, "delete_batch", queueId=queue.code, batchId=batch["id"])["status"] == "canceled"


def test_a_csv_of_several_megabytes_passes_the_transport(api_as, queue):
    rows = "Text\n" + f"{'x' * 50_000}\n" * 100
    batch = call(
        api_as("operator"), "create_batch", queueId=queue.code, triggerId=queue.trigger.name, csvData=rows
    )
    assert batch["runsRequested"] == 100


def test_an_unexpected_failure_tells_nothing_of_its_own_text(api_as, monkeypatch):
    def fail(*_):
        raise OperationalError("password for db.internal")

    monkeypatch.setattr("queues.reports.queues.matching_queues", fail)
    error = call(api_as("viewer"), "list_queues")
    assert error.startswith("unavailable") and "db.internal" not in error


def test_only_a_token_from_no_other_site_opens_the_endpoint(api_as, client_as):
    client = api_as("viewer").client
    assert send(client_as("admin"), "tools/list").status_code == 401
    assert send(client, "tools/list", Origin="https://elsewhere.example").status_code == 403
    assert send(client, "tools/list", Origin="http://testserver").status_code == 200
    assert client.get("/mcp").status_code == 405
    assert client.post("/mcp", "{", "application/json", headers=ACCEPT).status_code == 400
    assert send(client, "tools/call", {"name": "drain"}).json()["error"]["code"] == -32602


def test_stdio_does_not_start_for_an_unknown_or_deactivated_user(member, monkeypatch):
    # It would close the connection that holds this test's transaction.
    monkeypatch.setattr("config.processes.management.commands.mcp.close_old_connections", lambda: None)
    with pytest.raises(NotFound):
        call_command("mcp", "--user", "nobody")
    with pytest.raises(Unauthorized):
        call_command("mcp", "--user", member("viewer", is_active=False).username)


def test_the_web_server_starts_without_the_mcp_library():
    script = "import sys, config.wsgi, config.urls; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT).returncode == 0
