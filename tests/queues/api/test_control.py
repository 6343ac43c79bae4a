from datetime import timedelta

import pytest

from queues.engine import clock
from queues.models import Item, JournalEntry, Priority
from queues.reports.counts import CARDS
from tests.driver import add, add_many, fresh
from tests.factories import FolderFactory, QueueFactory

Q = "/queues/invoices"
WRITES = [
    ("post", "/pause", None),
    ("post", "/resume", None),
    ("post", "/promote-jobs", None),
    ("post", "/events/trim", {"keep": 0}),
    ("post", "/dedup-keys/release", {"key": "a"}),
    ("put", "/rate-limit", {"limit": 1, "duration": 1}),
    ("delete", "/rate-limit", None),
    ("put", "/concurrency", {"concurrency": 1}),
    ("delete", "/concurrency", None),
    ("put", "/stall-config", {"enabled": True, "stallInterval": 1, "maxStalls": 1, "gracePeriod": 1}),
    ("put", "/dlq-config", {"autoRetry": False, "autoRetryInterval": 1, "maxAutoRetries": 1}),
]
READS = "counts why limits metrics events rate-limit concurrency stall-config dlq-config".split()  # noqa: SIM905


@pytest.fixture
def api(api_as, queue):
    return api_as("operator")


def in_hours(hours):
    return clock.now() + timedelta(hours=hours)


def test_a_viewer_reads_an_operator_writes_and_another_folder_finds_nothing(api, api_as):
    viewer, stranger = api_as("reviewer"), api_as("manager", "Elsewhere")
    for method, path, body in WRITES:
        statuses = [getattr(who, method)(Q + path, body).status_code for who in (stranger, viewer, api)]
        assert statuses == [404, 403, 200], path
    for path in READS:
        assert [who.get(f"{Q}/{path}").status_code for who in (stranger, viewer)] == [404, 200], path


def test_blanket_operations_have_no_route(api):
    for path in ("drain", "clean", "obliterate", "retry-completed", "dlq/retry", "dlq/purge"):
        assert api.post(f"{Q}/{path}").status_code == 404


def test_each_count_equals_its_list_whether_or_not_the_queue_is_paused(api, queue, driver):
    add_many(queue, 6)
    driver.complete(driver.claim(3))
    driver.fail(driver.claim(2))
    driver.claim(1)
    add(queue, children=add_many(queue, 4))
    add_many(queue, 5, priority=Priority.HIGH)
    add_many(queue, 7, defer_at=in_hours(1))
    same = {"active": 1, "completed": 3, "failed": 2, "delayed": 7, "waitingChildren": 1}

    for action, expected in [
        ("pause", {"waiting": 0, "prioritized": 0, "paused": 9}),
        ("resume", {"waiting": 4, "prioritized": 5, "paused": 0}),
    ]:
        api.post(f"{Q}/{action}")
        assert api.get(f"{Q}/counts").json() == same | expected
        for card, count in (same | expected).items():
            assert Item.objects.filter(CARDS[card]).count() == count


def test_a_pause_holds_nested_queues_and_is_journaled_once(api, queue, driver):
    add(QueueFactory(parent=queue))
    for _ in range(2):
        assert api.post(f"{Q}/pause", {"reason": "Audit"}).json()["holds"] == ["manual"]
    assert driver.claim() == []
    assert JournalEntry.objects.get(action="queue.paused").details == {"reason": "Audit"}
    assert api.post(f"{Q}/resume").json()["status"] == "waiting"
    assert len(driver.claim()) == 1


def test_promotion_takes_the_soonest_due_first(api, queue, driver):
    late, soon, middle = (add(queue, defer_at=in_hours(hours)) for hours in (3, 1, 2))
    assert api.post(f"{Q}/promote-jobs", {"count": 0}).status_code == 422
    assert api.post(f"{Q}/promote-jobs", {"count": 1}).json() == {"count": 1}
    assert [fresh(item).state for item in (soon, middle, late)] == ["ready", "delayed", "delayed"]
    assert api.post(f"{Q}/promote-jobs").json() == {"count": 2}


def test_minutes_are_paged_newest_first(api, queue, driver, advance):
    for count in (1, 2, 3):
        add_many(queue, count + 1)
        driver.fail(driver.claim(1))
        driver.complete_all()
        advance(minutes=5)
    first = api.get(f"{Q}/metrics?limit=1000").json()
    assert sum(row["completed"] for row in first["items"]) == 6
    assert sum(row["failed"] for row in first["items"]) == 3
    page = api.get(f"{Q}/metrics?limit=2").json()
    rest = api.get(f"{Q}/metrics?cursor={page['next']}").json()
    assert (page["items"] + rest["items"], rest["next"]) == (first["items"], None)
    assert api.get(f"{Q}/metrics?cursor={'9' * 18}").json() == first


def test_trimming_spares_later_events_and_the_journal(api, queue):
    api.post(f"{Q}/pause")
    api.post(f"{Q}/resume")
    seen = api.get(f"{Q}/events?limit=1").json()
    assert [event["kind"] for event in api.get(f"{Q}/events?cursor={seen['next']}").json()["items"]] == [
        "paused"
    ]
    item = add(queue)

    trimmed = api.post(f"{Q}/events/trim", {"keep": 0, "through": seen["items"][0]["number"]})

    assert trimmed.json() == {"count": 2}
    assert [(e["kind"], e["itemKey"]) for e in api.get(f"{Q}/events").json()["items"]] == [
        ("added", item.key)
    ]
    actions = set(JournalEntry.objects.values_list("action", flat=True))
    assert actions >= {"queue.paused", "queue.resumed", "queue.events_trimmed"}


def test_a_released_key_admits_a_new_item_and_a_late_release_leaves_that_one_alone(api, queue, driver):
    key = {"key": "reports/2027 ü"}
    first = add(queue, dedup_key=key["key"])
    assert [item["key"] for item in api.post(f"{Q}/dedup-keys/resolve", key).json()["items"]] == [first.key]
    assert api.post(f"{Q}/dedup-keys/release", key).json() == {"count": 1}
    assert api.post(f"{Q}/dedup-keys/resolve", key).json()["items"] == []

    second = add(queue, dedup_key=key["key"])

    assert (second != first, fresh(first).state) == (True, "ready")
    assert api.post(f"{Q}/dedup-keys/release", key | {"itemKey": first.key}).json()["code"] == "wrong_state"
    assert fresh(second).dedup_key == key["key"]


def test_a_viewer_reads_the_results_of_the_children_that_they_may_see(api, api_as, queue, driver):
    secret = add(QueueFactory(folder=FolderFactory(path="Secret")))
    child = add(queue, reference="part")
    parent = add(queue, children=[child, secret])
    driver.complete(driver.claim(), {"total": 7})

    children = api_as("viewer").get(f"/items/{parent.key}/children").json()["items"]

    assert children == [{"key": child.key, "reference": "part", "state": "completed", "result": {"total": 7}}]
    assert api.get(f"/items/{parent.key}/flow").json()["edges"] == [
        {"parent": parent.key, "child": child.key, "met": True, "skipped": 0}
    ]
    assert api.get(f"/items/{parent.key}/why").json()["why"]["cause"] == "inLine"
    for path in ("children", "flow", "why"):
        assert api.get(f"/items/{secret.key}/{path}").status_code == 404


def test_a_performer_reads_the_children_only_of_an_item_that_it_holds(api_as, queue, driver):
    path = f"/items/{add(queue, children=[add(queue)], trigger_id=None).key}/children"
    driver.complete_all()
    holder, other = api_as("performer"), api_as("performer")
    assert holder.get(path).status_code == 403
    holder.post(f"{Q}/claim", {})
    assert (holder.get(path).status_code, other.get(path).status_code) == (200, 403)
