"""What a program may count on, whichever route it calls."""

import re

import pytest

from config.api import api as routes
from queues import limits
from queues.api.openapi import json_schema, resolved
from tests.access.conftest import furnish  # noqa: F401
from tests.access.rest_rules import RULES
from tests.factories import TriggerFactory
from tests.fixtures import Api

ITEMS = "/queues/invoices/items"


@pytest.fixture
def api(api_as, queue):
    return api_as("admin")


def nested(depth):
    return {"in": nested(depth - 1)} if depth > 1 else {}


def refusal(reply):
    assert reply.json().keys() == {"code", "message", "details"}
    return reply.status_code, reply.json()["code"]


def test_every_list_pages_by_limit_and_cursor(furnish, member):  # noqa: F811
    world, client = furnish("plain", default=True), Api(member("admin")).client
    document, lists = routes.get_openapi_schema(), {}
    for rule in (rule.about(world) for rule in RULES if rule.method == "GET"):
        described = document["paths"].get("/" + rule.route.replace("<", "{").replace(">", "}"))
        reply = resolved(document, json_schema(described["get"]["responses"][200])) if described else {}
        if {"items", "next"} <= reply.get("properties", {}).keys():
            lists.setdefault(rule.route, rule.url + ("&" if "?" in rule.url else "?"))
    assert len(lists) > 20

    for url in lists.values():
        whole = client.get(f"{url}limit=1000").json()["items"]
        first = client.get(f"{url}limit=1").json()
        rest = client.get(f"{url}cursor={first['next']}&limit=1000").json()["items"] if first["next"] else []
        assert (first["items"], rest) == (whole[:1], whole[1:]), url
        assert client.get(f"{url}limit=1001").status_code == 422, url


def test_a_list_gives_the_newest_fifty(api):
    keys = api.post(f"{ITEMS}/bulk", {"items": [{"content": {}}] * 51}).json()["keys"]
    assert [item["key"] for item in api.get(ITEMS).json()["items"]] == keys[:0:-1]


def test_a_queue_needs_only_a_name(api):
    reply = api.post("/queues", {"name": "Daily orders"})
    made = reply.json()
    expected = {
        "folder": "Shared",
        "priority": 500,
        "concurrencyLimit": 10,
        "maxRetries": 0,
        "autoRetry": True,
    }
    assert (reply.status_code, made["status"], made["holds"]) == (201, "waiting", [])
    assert made.items() >= expected.items()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", made["created"])
    assert api.get(f"/queues/{made['id']}").json() == api.get(f"/queues/{made['code']}").json() == made

    paused = api.post(f"/queues/{made['id']}/pause").json()
    assert (paused["status"], paused["holds"], paused["version"]) == ("paused", ["manual"], made["version"])


def test_each_conflict_has_its_code(api):
    child = api.post(ITEMS, {"content": {}}).json()
    api.post(ITEMS, {"content": {}, "dependsOn": [child["key"]]})
    assert refusal(api.patch("/queues/invoices", {"version": 9, "priority": 1})) == (409, "stale_version")
    assert refusal(api.patch("/queues/invoices", {"priority": 1})) == (422, "invalid")
    assert refusal(api.post("/queues", {"name": "Invoices"})) == (409, "duplicate")
    assert refusal(api.delete("/queues/invoices")) == (409, "wrong_state")
    assert refusal(api.delete(f"/items/{child['key']}")) == (409, "flow_unsafe")
    assert api.delete(f"/items/{child['key']}?withDependents=true").json()["state"] == "canceled"


def test_a_refusal_names_a_field_as_the_request_does(api):
    unreadable = api.post(ITEMS, {"content": {}, "dueDate": "soon"})
    unknown = api.post(ITEMS, {"content": {}, "triggerId": "missing"})
    assert [list(reply.json()["details"]["fields"]) for reply in (unreadable, unknown)] == [
        ["dueDate"],
        ["triggerId"],
    ]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/queues", {"name": "New"}),
        ("/triggers", {"name": "new", "url": "http://127.0.0.1:9/"}),
        (ITEMS, {"content": {}}),
        (f"{ITEMS}/bulk", {"items": [{"content": {}}]}),
        ("/queues/invoices/batches", {"csvData": "A\n1\n"}),
    ],
)
def test_a_repeated_creation_gets_the_first_reply(api, path, body):
    first, second, other = (
        api.post(path, sent, headers={"Idempotency-Key": "a"}) for sent in (body, body, {})
    )
    assert (first.status_code, second.status_code, second.json()) == (201, 201, first.json())
    assert refusal(other) == (409, "duplicate")


def test_an_item_takes_a_trigger_by_name_and_a_duplicate_answers_200(api):
    trigger, body = TriggerFactory(name="post"), {"content": {}, "triggerId": "post", "dedupKey": "a"}
    first, second = api.post(ITEMS, body), api.post(ITEMS, body)
    assert (first.status_code, second.status_code) == (201, 200)
    assert (second.json()["key"], second.json()["triggerId"]) == (first.json()["key"], str(trigger.uuid))


def test_input_at_a_limit_is_taken(api):
    largest = {"a": "x" * (limits.MIB - len('{"a":""}'))}
    for body in ({"content": largest}, {"content": nested(32)}, {"content": {}, "reference": "é" * 128}):
        assert api.post(ITEMS, body).status_code == 201


PAST_A_LIMIT = {
    "content": (ITEMS, lambda: {"content": {"a": "x" * limits.MIB}}, 413, "1 MiB"),
    "depth": (ITEMS, lambda: {"content": nested(33)}, 422, "32"),
    "reference": (ITEMS, lambda: {"content": {}, "reference": "x" * 129}, 422, "128"),
    "children": (ITEMS, lambda: {"content": {}, "dependsOn": ["a"] * 10_001}, 422, "10,?000"),
    "bulk items": (f"{ITEMS}/bulk", lambda: {"items": [{"content": {}}] * 15_001}, 422, "15,000"),
    "bulk bytes": (f"{ITEMS}/bulk", lambda: {"items": [{"content": {"a": "x" * 10**6}}] * 10}, 413, "10 MB"),
    "csvData": ("/queues/invoices/batches", lambda: {"csvData": "A\n" + "x" * 10**7}, 413, "10 MB"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_by_name_and_nothing_is_stored(api, limit):
    path, body, status, named = PAST_A_LIMIT[limit]
    reply = api.post(path, body())
    assert refusal(reply)[0] == status
    assert re.search(named, reply.json()["message"])
    assert api.get(ITEMS).json()["items"] == api.get("/batches").json()["items"] == []


def test_a_file_past_its_limit_is_refused_by_its_stated_length_alone(api):
    key = api.post(ITEMS, {"content": {}}).json()["key"]
    uploads = {
        "/queues/invoices/batches": (2**30, "GiB|MiB"),
        f"/items/{key}/attachments": (2 * 10**8, "200 MB"),
    }
    for path, (most, named) in uploads.items():
        for headers in ({}, {"Idempotency-Key": "a"}):
            reply = api.client.post(
                f"/api{path}", {}, CONTENT_LENGTH=str(most + 2 * limits.MIB), headers=headers
            )
            assert refusal(reply) == (413, "too_large")
            assert re.search(named, reply.json()["message"])
