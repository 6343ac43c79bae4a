import pytest

from queues.models import Item, JournalEntry
from tests.driver import add, fresh
from tests.factories import FolderFactory, QueueFactory, TriggerFactory

ITEMS = "/queues/invoices/items"


@pytest.fixture
def api(api_as, queue, driver):
    return api_as("operator")


def test_an_added_item_is_read_back_with_the_queues_trigger(api, queue):
    body = {"content": {"Amount": 1}, "reference": "A", "priority": "High", "dueDate": "2031-01-01T00:00:00Z"}
    reply = api.post(ITEMS, body)
    item = reply.json()
    assert reply.status_code == 201
    assert item.items() >= {**body, "state": "ready", "triggerId": queue.trigger.public_id}.items()
    assert api.get(f"/items/{item['uniqueKey']}").json() == item
    assert api.get(f"{ITEMS}?state=ready,failed&reference=A").json()["items"] == [item]


def test_a_trigger_of_another_folder_is_unknown(api):
    trigger = TriggerFactory(folder=FolderFactory(path="Other"))
    assert api.post(ITEMS, {"content": {}, "triggerId": trigger.name}).status_code == 422


@pytest.mark.parametrize(
    ("commit_type", "added", "failed"),
    [("AllOrNothing", [], [1, 3]), ("StopOnFirstFailure", ["a"], [1]), (None, ["a", "b"], [1, 3])],
)
def test_the_commit_type_decides_what_survives_a_bad_item(api, queue, commit_type, added, failed):
    queue.enforce_unique_reference = True
    queue.save()
    items = [{"content": {}, "reference": reference} for reference in ("a", "x" * 129, "b", "a")]
    reply = api.post(f"{ITEMS}/bulk", {"items": items} | ({"commitType": commit_type} if commit_type else {}))
    assert [api.get(f"/items/{key}").json()["reference"] for key in reply.json()["keys"]] == added
    assert [one["index"] for one in reply.json()["failed"]] == failed
    assert Item.objects.count() == len(added)


def test_the_largest_bulk_add_takes_a_fixed_number_of_queries(api, queue, django_assert_max_num_queries):
    child = add(queue)
    items = [
        {"content": {"n": n}, "triggerId": queue.trigger.name, "dependsOn": [child.key]}
        for n in range(15_000)
    ]
    with django_assert_max_num_queries(60):
        assert len(api.post(f"{ITEMS}/bulk", {"items": items}).json()["keys"]) == 15_000
    assert "15,000" in api.post(f"{ITEMS}/bulk", {"items": [*items, {}]}).json()["message"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"content": {"a": "x\0"}}, "NUL"),
        ({"content": {"\0": 1}}, "NUL"),
        ({"content": {"a": ["\ud800"]}}, "surrogate"),
        ({"content": {"a": float("nan")}}, "NaN"),
        ({"content": {"a": {"b": float("inf")}}}, "Infinity"),
        ({"content": {}, "reference": "\0"}, "NUL"),
        ({"content": {}, "reference": "\ud800"}, "surrogate"),
        ({"content": {}, "dedupKey": "\0"}, "dedupKey"),
        ({"content": {}, "triggerId": "\ud800"}, "triggerId"),
        ({"content": {}, "dependsOn": ["\0"]}, "dependsOn"),
        ({"content": {}, "dueDate": float("nan")}, "dueDate"),
        ({"content": {}, "priority": "\ud800"}, "priority"),
    ],
)
def test_what_no_database_can_store_is_refused_with_its_cause(api, queue, body, cause):
    item = add(queue, {"kept": True})
    for reply in (api.post(ITEMS, body), api.patch(f"/items/{item.key}", body)):
        assert (reply.status_code, cause in reply.json()["message"]) == (422, True)
    reply = api.post(f"{ITEMS}/bulk", {"items": [body, {"content": {}}]}).json()
    assert (len(reply["keys"]), cause in reply["failed"][0]["message"]) == (1, True)
    assert fresh(item).content == {"kept": True}


def test_content_past_the_limit_is_too_large(api):
    assert api.post(ITEMS, {"content": {"a": "x" * 2**20}}).status_code == 413


def test_a_deduplicated_add_shows_a_performer_nothing_of_the_others_item(api, api_as):
    first = api.post(ITEMS, {"content": {"a": "secret"}, "reference": "secret", "dedupKey": "k"}).json()
    again = api_as("performer").post(ITEMS, {"content": {}, "dedupKey": "k"})
    assert (again.status_code, again.json()["key"]) == (200, first["key"])
    assert "secret" not in again.text
    assert api.post(ITEMS, {"content": {}, "dedupKey": "k"}).json() == first


def test_a_child_must_be_in_a_queue_that_the_caller_may_use(api, api_as):
    near, far = add(QueueFactory()), add(QueueFactory(folder=FolderFactory(path="Other")))
    parent = api.post(ITEMS, {"content": {}, "dependsOn": [near.key]}).json()
    assert (parent["state"], parent["dependsOn"]) == ("blocked", [near.key])
    assert api.post(ITEMS, {"content": {}, "dependsOn": [far.key]}).status_code == 422
    crossing = api_as("admin").post(ITEMS, {"content": {}, "dependsOn": [far.key]}).json()
    assert api.get(f"/items/{crossing['key']}").json()["dependsOn"] == []
    assert "cycle" in api.patch(f"/items/{near.key}", {"dependsOn": [parent["key"]]}).json()["message"]


def test_an_item_with_no_queue_goes_to_the_default_one(api):
    default, compute = QueueFactory(is_default=True), QueueFactory(is_compute_default=True)
    assert api.post("/items", {"content": {}}).json()["queueId"] == str(default.uuid)
    assert api.post("/items", {"content": {}, "compute": True}).json()["queueId"] == str(compute.uuid)


def test_an_edit_changes_what_is_given_and_the_journal_keeps_both_values(api, queue):
    item = add(queue, {"a": 1}, reference="kept")
    edited = api.patch(f"/items/{item.key}", {"version": 1, "content": {"a": True}, "priority": "Low"}).json()
    assert (edited["content"], edited["reference"], edited["version"]) == ({"a": True}, "kept", 2)
    assert JournalEntry.objects.get(item_id=item.pk).details == {
        "before": {"content": {"a": 1}, "priority": "Normal"},
        "after": {"content": {"a": True}, "priority": "Low"},
    }
    assert (
        api.patch(f"/items/{item.key}", {"version": 1, "priority": "High"}).json()["code"] == "stale_version"
    )


def test_a_running_item_is_neither_edited_nor_deleted(api, queue, driver):
    path = f"/items/{add(queue).key}"
    driver.claim()
    assert api.patch(path, {"priority": "High"}).json()["code"] == "wrong_state"
    assert api.delete(path).json()["code"] == "wrong_state"


def test_a_child_is_deleted_only_with_its_dependents(api, queue):
    child = add(queue)
    parent = add(queue, children=[child])
    assert api.get(f"/items/{child.key}/dependents").json()["keys"] == [parent.key]
    assert api.delete(f"/items/{child.key}").json()["details"]["items"] == [parent.key]
    assert api.delete(f"/items/{child.key}?withDependents=true").json()["state"] == "canceled"
    assert fresh(parent).state == "canceled"


@pytest.mark.parametrize(
    ("who", "read", "create", "change_waiting", "change_failed"),
    [
        (["viewer"], 200, 403, 403, 403),
        (["reviewer"], 200, 403, 403, 200),
        (["performer"], 403, 201, 403, 403),
        (["manager", "Other"], 404, 404, 404, 404),
    ],
)
def test_each_role_does_only_its_part(
    api_as, queue, driver, who, read, create, change_waiting, change_failed
):
    failed = add(queue)
    driver.fail_all()
    waiting, api = add(queue), api_as(*who)
    assert {api.get(path).status_code for path in (ITEMS, f"/items/{failed.key}")} == {read}
    assert len(api.get("/items").json()["items"]) == (2 if read == 200 else 0)
    assert api.post(ITEMS, {"content": {}}).status_code == create
    assert api.post(f"{ITEMS}/bulk", {"items": [{"content": {}}]}).status_code == create
    for item, status in ((waiting, change_waiting), (failed, change_failed)):
        assert api.patch(f"/items/{item.key}", {"priority": "Low"}).status_code == status
        assert api.delete(f"/items/{item.key}").status_code == status
