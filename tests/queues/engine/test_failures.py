from datetime import timedelta

import pytest

from queues.engine import clock, edits, holds, locked, moves, performers, stalls
from queues.errors import WrongState
from queues.limits import SAFE_INTEGER
from queues.models import Item, Worker
from queues.triggers.outcome import Ending, Outcome, completed
from tests.driver import add, add_many, fresh
from tests.factories import QueueFactory, UserFactory


def pass_time(advance, seconds, alive=()):
    """Upkeep ticks each second, and these workers send their heartbeats."""
    for _ in range(seconds):
        advance(seconds=1)
        Worker.objects.filter(pk__in=[driver.worker.pk for driver in alive]).update(heartbeat_at=clock.now())
        stalls.recover(stalls.beat())


def quick_to_stall(**fields):
    return QueueFactory(**{"stall_interval_ms": 3000, "grace_period_ms": 0, **fields})


@pytest.mark.parametrize(("kind", "attempts"), [("business", 1), ("application", 3), ("timeout", 3)])
def test_only_application_failures_and_timeouts_are_retried(driver, kind, attempts):
    item = add(QueueFactory(max_retries=2, retry_delay_ms=0))
    driver.fail_all("No.", kind)
    item = fresh(item)
    assert (item.state, item.failure_kind, item.attempt, item.error["message"]) == (
        "failed",
        kind,
        attempts,
        "No.",
    )
    assert [past.ending for past in item.attempts.all()] == [kind] * (attempts - 1)


def test_the_delay_before_a_retry_doubles(driver, advance):
    item = add(QueueFactory(max_retries=3, retry_delay_ms=10_000))
    for seconds in (10, 20, 40):
        driver.fail(driver.claim(), kind="application")
        delay = fresh(item).run_at - item.attempts.latest("attempt").ended_at
        assert timedelta(seconds=seconds) <= delay <= timedelta(seconds=seconds * 1.25)
        assert driver.claim() == []
        advance(seconds=seconds * 1.3)


def test_nothing_is_retried_with_auto_retry_off(driver):
    item = add(QueueFactory(max_retries=2, retry_delay_ms=0, auto_retry=False))
    driver.fail_all(kind="application")
    assert fresh(item).attempt == 1


def test_twenty_throttles_are_free(queue, driver):
    item = add(queue)
    while claims := driver.claim():
        driver.report(claims, Outcome(ending=Ending.THROTTLED, retry_after_ms=0))
    assert (fresh(item).attempt, fresh(item).failure_kind) == (21, "application")


def test_the_idempotency_key_changes_only_when_a_person_changes_the_work(driver):
    queue = QueueFactory(max_retries=1, retry_delay_ms=0)
    item = add(queue)

    def fail_and_retry(kind, **changes):
        driver.fail_all(kind=kind)
        with locked(queue) as ledger:
            [loaded] = ledger.load(Item.objects.filter(pk=item.pk))
            edits.edit(ledger, loaded, **changes)
            edits.retry(ledger, [loaded])
        return fresh(item).revision

    assert fail_and_retry("application") == 0
    assert fail_and_retry("business") == 1
    assert fail_and_retry("application", content=b'{"a":1}') == 2


def test_a_silent_workers_item_stalls_without_spending_a_retry(driver, advance):
    item = add(quick_to_stall(max_stalls=2))
    late = driver.claim()
    pass_time(advance, 5)
    assert (fresh(item).state, fresh(item).attempt, fresh(item).retries) == ("ready", 2, 0)
    driver.claim()
    driver.complete(late)
    assert fresh(item).state == "active"
    pass_time(advance, 5)
    assert fresh(item).failure_kind == "stalled"


def test_a_live_workers_item_never_stalls(driver, advance):
    item = add(quick_to_stall())
    driver.claim()
    pass_time(advance, 20, alive=[driver])
    assert (fresh(item).state, fresh(item).attempt) == ("active", 1)


def test_recovery_waits_one_interval_after_an_outage(driver, advance):
    item = add(quick_to_stall(stall_interval_ms=10_000))
    driver.claim()
    pass_time(advance, 1, alive=[driver])
    advance(minutes=5)
    pass_time(advance, 7)
    assert fresh(item).state == "active"
    pass_time(advance, 5)
    assert fresh(item).state == "ready"


@pytest.mark.parametrize(
    "policy",
    [{"stall_interval_ms": SAFE_INTEGER}, {"grace_period_ms": SAFE_INTEGER}, {"stall_enabled": False}],
)
def test_a_stall_policy_can_be_endless(driver, advance, policy):
    item = add(quick_to_stall(**policy))
    driver.claim()
    pass_time(advance, 6)
    assert fresh(item).state == "active"


def test_a_trigger_that_is_not_repeatable_is_never_rerun_by_a_stall_or_timeout(driver, advance):
    queue = quick_to_stall(max_retries=3, trigger__repeatable=False)
    items = add_many(queue, 2)
    driver.fail(driver.claim()[:1], kind="timeout")
    pass_time(advance, 5)
    assert [(fresh(item).failure_kind, fresh(item).attempt) for item in items] == [
        ("timeout", 1),
        ("stalled", 1),
    ]
    assert all(fresh(item).error["message"].startswith("Outcome unknown") for item in items)


def test_a_python_item_that_stalled_twice_runs_alone(driver, advance):
    queue = quick_to_stall(trigger__kind="python")
    item = add(queue)
    for _ in range(2):
        driver.claim()
        pass_time(advance, 5)
    add_many(queue, 3)
    assert driver.claim(idle=False) == []
    assert [claim.item_id for claim in driver.claim()] == [item.pk]


def test_claims_that_a_worker_never_saw_are_given_back(queue, driver):
    seen, unseen = add_many(queue, 2)
    driver.claim()
    stalls.give_back_unseen(driver.worker.pk, {seen.pk})
    assert (fresh(seen).state, fresh(unseen).state, fresh(unseen).stalls) == ("active", "ready", 0)


def test_a_performer_keeps_its_claim_by_heartbeat_and_loses_it_by_silence(queue, driver, advance):
    item = add(queue, trigger_id=None)
    stalls.beat()
    advance(minutes=1)
    stalls.beat()
    with locked(queue) as ledger:
        assert performers.claim_items(ledger, queue, UserFactory().pk, 5, 20_000) == [item.pk]
    pass_time(advance, 12)
    with locked(queue) as ledger:
        performers.heartbeat(ledger, item.pk, 1, "Halfway")
    pass_time(advance, 12)
    assert (fresh(item).state, item.progress_notes.get().message) == ("active", "Halfway")
    pass_time(advance, 10)
    with pytest.raises(WrongState), locked(queue) as ledger:
        performers.report(ledger, item.pk, 1, completed(None))
    assert (fresh(item).state, fresh(item).attempt) == ("ready", 2)


def test_the_breaker_holds_after_a_streak_and_probes_without_failing(driver, advance):
    queue = QueueFactory(breaker_threshold=5)
    add_many(queue, 30)
    driver.fail_all(kind="application")
    assert (fresh(queue).n_failed, fresh(queue).holds) == (5, ["breaker"])
    probed = []
    for _ in range(3):
        advance(minutes=1)
        probed += (claims := driver.claim())
        driver.fail(claims, kind="application")
    assert (len({claim.item_id for claim in probed}), len(probed), fresh(queue).n_failed) == (3, 3, 5)
    advance(minutes=1)
    driver.complete_all()
    assert (fresh(queue).n_completed, fresh(queue).holds) == (25, [])


def test_by_default_an_outage_of_two_minutes_costs_under_fifty_items(queue, driver, advance):
    add_many(queue, 300)
    for _ in range(120):
        driver.fail_all(kind="application")
        advance(seconds=1)
    advance(seconds=30)
    driver.complete_all()
    assert 0 < fresh(queue).n_failed == 300 - fresh(queue).n_completed < 50


def test_business_failures_never_open_the_breaker_and_resume_closes_it(driver):
    queue = QueueFactory(breaker_threshold=2)
    add_many(queue, 5)
    driver.fail_all()
    assert fresh(queue).holds == []
    add_many(queue, 5)
    driver.fail_all(kind="timeout")
    with locked(queue, descendants=True) as ledger:
        assert holds.resume(ledger, queue)
    assert len(driver.claim()) == 3


def test_busy_workers_go_on_once_the_item_that_runs_alone_has_started(driver, advance):
    add(quick_to_stall(trigger__kind="python"))
    for _ in range(2):
        driver.claim()
        pass_time(advance, 5)
    driver.claim()
    add_many(QueueFactory(), 3)
    assert len(driver.claim(idle=False)) == 3


def test_a_late_failure_of_an_item_that_has_moved_changes_nothing(driver, advance):
    queue, target = quick_to_stall(), QueueFactory()
    item = add(queue)
    late = driver.claim()
    pass_time(advance, 5)
    with locked(queue, target) as ledger:
        moves.move_items(ledger, Item.objects.filter(pk=item.pk), target)
    driver.fail(late)
    assert (fresh(item).state, fresh(item).queue) == ("ready", target)


def test_a_failure_is_logged_with_its_key_and_without_its_message(
    queue, driver, caplog, django_capture_on_commit_callbacks
):
    item = add(queue)
    with django_capture_on_commit_callbacks(execute=True):
        driver.fail_all("A secret.", "application")
    [line] = caplog.records
    assert (line.item, line.attempt, line.ending) == (item.key, 1, "application")
    assert item.key in caplog.text and "secret" not in caplog.text
