import pytest

from queues.engine import stalls
from queues.limits import SAFE_INTEGER
from queues.models import JournalEntry, Queue
from tests.driver import add_many, fresh

Q = "/queues/invoices"
STALL = {"enabled": True, "stallInterval": 0, "maxStalls": 0, "gracePeriod": 0}
DLQ = {"autoRetry": False, "autoRetryInterval": 5, "maxAutoRetries": 2}


@pytest.fixture
def api(api_as, queue):
    return api_as("operator")


def test_a_changed_rate_limit_binds_at_once_and_an_expiring_one_lets_go(api, queue, driver, advance):
    add_many(queue, 9)
    api.put(f"{Q}/rate-limit", {"limit": 2, "duration": 3_600_000})
    assert len(driver.claim()) == 2
    limits = api.get(f"{Q}/limits").json()
    assert (limits["startsInWindow"], limits["nextStartIn"] > 3_000_000) == (2, True)

    stored = api.put(f"{Q}/rate-limit", {"limit": 3, "duration": 3_600_000, "ttl": 600_000}).json()
    assert (stored["limit"], 0 < stored["ttl"] <= 600_000) == (3, True)
    assert len(driver.claim()) == 1
    assert 0 < api.get(f"{Q}/limits").json()["nextStartIn"] <= 600_000

    advance(minutes=11)
    assert api.get(f"{Q}/rate-limit").json() == {"limit": None, "duration": None, "ttl": None}
    assert len(driver.claim()) == 6


def test_clearing_the_limits_frees_the_queue(api, queue, driver):
    add_many(queue, 15)
    api.put(f"{Q}/concurrency", {"concurrency": 2})
    api.put(f"{Q}/rate-limit", {"limit": 3, "duration": 3_600_000})
    assert len(driver.claim()) == 2
    assert api.get(f"{Q}/limits").json()["saturated"]
    assert api.delete(f"{Q}/concurrency").json() == {"concurrency": None}
    assert len(driver.claim()) == 1
    api.delete(f"{Q}/rate-limit")
    assert len(driver.claim()) == 12


@pytest.mark.parametrize("limit", [1, SAFE_INTEGER])
def test_the_largest_safe_integer_works_everywhere(api, client_as, queue, driver, limit):
    most = SAFE_INTEGER
    for path, body in {
        "rate-limit": {"limit": limit, "duration": most, "ttl": most},
        "concurrency": {"concurrency": most},
        "stall-config": {"enabled": True, "stallInterval": most, "maxStalls": most, "gracePeriod": most},
        "dlq-config": {"autoRetry": False, "autoRetryInterval": most, "maxAutoRetries": most},
    }.items():
        api.put(f"{Q}/{path}", body)
        body.pop("ttl", None)
        assert api.get(f"{Q}/{path}").json().items() >= body.items()
    add_many(queue, 2)
    assert len(driver.claim()) == min(limit, 2)
    stalls.recover(stalls.beat())
    assert fresh(queue).n_active == min(limit, 2)
    assert api.post(f"{Q}/promote-jobs", {"count": most}).json() == {"count": 0}
    assert api.post(f"{Q}/events/trim", {"keep": most, "through": most}).json() == {"count": 0}
    assert client_as(api.user).get("/queue-control").status_code == 200


def test_a_bad_value_is_refused_and_changes_nothing(api, queue):
    for path, body in [
        ("rate-limit", {"limit": 5}),
        ("rate-limit", {"limit": 0, "duration": 1}),
        ("rate-limit", {"limit": 1, "duration": 1, "ttl": 0}),
        ("concurrency", {"concurrency": 1.5}),
        ("concurrency", {"concurrency": True}),
        ("concurrency", {"concurrency": SAFE_INTEGER + 1}),
        ("stall-config", STALL | {"maxStalls": -1}),
        ("stall-config", {"enabled": True}),
        ("dlq-config", DLQ | {"autoRetry": True}),
        ("dlq-config", DLQ | {"maxAge": 1}),
        ("dlq-config", DLQ | {"maxEntries": None}),
    ]:
        assert api.put(f"{Q}/{path}", body).status_code == 422, body
    assert fresh(queue).version == 1


def test_dlq_auto_retry_may_stay_on_or_go_off_and_retention_is_left_alone(api, queue):
    Queue.objects.update(dlq_auto_retry=True, dlq_max_age_ms=9, dlq_max_entries=8)
    assert api.put(f"{Q}/dlq-config", DLQ | {"autoRetry": True}).json()["autoRetry"]
    assert api.put(f"{Q}/dlq-config", DLQ).json() == DLQ | {"maxAge": 9, "maxEntries": 8}


def test_if_match_refuses_only_when_that_policy_has_changed(api, queue):
    seen = {"If-Match": api.get(f"{Q}/concurrency")["ETag"]}
    api.put(f"{Q}/stall-config", STALL)
    assert api.put(f"{Q}/concurrency", {"concurrency": 4}, headers=seen).status_code == 200
    assert api.delete(f"{Q}/concurrency", headers=seen).json()["code"] == "stale_version"
    assert (fresh(queue).concurrency_limit, fresh(queue).version) == (4, 3)
    assert JournalEntry.objects.get(action="queue.concurrency_changed").details == {
        "before": {"concurrency_limit": 10},
        "after": {"concurrency_limit": 4},
    }
