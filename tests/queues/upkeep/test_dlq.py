import pytest

from queues.engine import edits
from queues.limits import SAFE_INTEGER
from queues.models.archive import Rule
from queues.upkeep import dlq, sweeps
from queues.upkeep.dlq import apply_dlq_policy
from tests.driver import add, add_many, fresh
from tests.factories import QueueFactory, TriggerFactory
from tests.queues.upkeep.keeping import archived_keys, change, configure, remaining, run, skipped


def test_auto_retry_waits_its_interval_and_stops_at_its_maximum(queue, driver, advance):
    configure(queue, dlq_auto_retry=True, dlq_retry_interval_ms=60_000, dlq_max_auto_retries=2)
    item, states = add(queue), []
    for _ in range(3):
        driver.fail_all(kind="application")
        for seconds in (30, 31):
            advance(seconds=seconds)
            run(apply_dlq_policy)
            states.append(fresh(item).state)
    assert states == ["failed", "ready", "failed", "ready", "failed", "failed"]
    assert [attempt.error["message"] for attempt in item.attempts.all()] == ["It failed."] * 2
    advance(hours=1)
    assert not sweeps.any_due(dlq.POLICIES)


def test_auto_retry_leaves_what_a_person_must_decide(queue, driver, advance, member):
    configure(queue, dlq_auto_retry=True, dlq_retry_interval_ms=1000)
    business = add(queue)
    driver.fail_all()
    unknown = add(queue, trigger_id=TriggerFactory(repeatable=False).pk)
    verified, in_review, overtaken, plain = add_many(queue, 4)
    driver.fail_all(kind="timeout")
    add(QueueFactory(), children=[overtaken], on_child_failure="ignore")
    change([verified], edits.close_review)
    change([in_review], edits.assign, [member("reviewer").pk])
    advance(seconds=2)
    run(apply_dlq_policy)
    assert {fresh(item).state for item in (business, unknown, verified, in_review, overtaken)} == {"failed"}
    assert fresh(plain).state == "ready"
    assert skipped(queue, Rule.DLQ_RETRY) == {"outcome unknown": 1, "in review": 1, "unsafe for a flow": 1}


def test_max_age_archives_old_failures_that_no_flow_waits_for(queue, driver, advance):
    configure(queue, dlq_max_age_ms=60_000)
    child, old = add_many(queue, 2)
    parent = add(queue, children=[child])
    driver.fail_all()
    advance(seconds=61)
    young = add(queue)
    driver.fail_all()
    run(apply_dlq_policy)
    assert (remaining(), archived_keys()) == ([child, parent, young], [old.key])


@pytest.mark.parametrize(("action", "left", "kept"), [("Archive", 2, 3), ("Delete", 2, 0), ("None", 5, 0)])
def test_max_entries_takes_the_oldest_with_the_retention_action(queue, driver, member, action, left, kept):
    configure(queue, dlq_max_entries=2, retention_action=action)
    items = add_many(queue, 5)
    driver.fail_all()
    change(items[:1], edits.assign, [member("reviewer").pk])
    run(apply_dlq_policy)
    assert (len(remaining()), len(archived_keys())) == (left, kept)
    assert {items[0], items[-1]} <= set(remaining())


def test_max_entries_goes_past_items_that_the_guard_keeps(queue, driver):
    configure(queue, dlq_max_entries=3)
    items = add_many(queue, 4)
    add(QueueFactory(), children=items[:2])
    driver.fail_all()
    run(apply_dlq_policy)
    assert archived_keys() == [items[2].key]


@pytest.mark.parametrize(("value", "state"), [(SAFE_INTEGER, "failed"), (0, "ready")])
def test_the_largest_and_smallest_values_work(queue, driver, value, state):
    largest = dict.fromkeys(("dlq_max_auto_retries", "dlq_max_age_ms", "dlq_max_entries"), SAFE_INTEGER)
    configure(queue, dlq_auto_retry=True, dlq_retry_interval_ms=value, **largest)
    item = add(queue)
    driver.fail_all(kind="application")
    run(apply_dlq_policy)
    assert fresh(item).state == state
    assert {sweep.error for sweep in queue.sweeps.all()} == {""}


@pytest.mark.parametrize("window", [2, 1000])
def test_max_entries_takes_the_first_to_fail_not_the_first_added(queue, driver, advance, monkeypatch, window):
    monkeypatch.setattr(sweeps, "WINDOW", window)
    items = add_many(queue, 6)
    add(QueueFactory(), children=items[3:])
    claims = driver.claim()
    for some in (claims[3:], claims[2:3], claims[1:2], claims[:1]):
        driver.fail(some)
        advance(seconds=1)
    configure(queue, dlq_max_entries=4)
    run(apply_dlq_policy)
    assert archived_keys() == sorted(item.key for item in items[1:3])
