from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from queues.engine import clock, holds, locked
from queues.inputs.control import PauseInput, RateLimitInput
from queues.models import Item, Queue, Worker
from queues.models.schedule import Schedule
from queues.operations.control import pause_queue
from queues.operations.policies import set_rate_limit
from queues.reports.control import explain_queue
from queues.reports.holds import breaker_failure
from queues.reports.why import why_item, why_queue
from queues.triggers.outcome import Ending, Outcome
from tests.driver import add, add_group, add_many, fresh
from tests.factories import FolderFactory, QueueFactory


@pytest.fixture
def viewer(actor_as):
    return actor_as("viewer")


@pytest.fixture
def admin(actor_as):
    return actor_as("admin", username="admin")


@pytest.fixture
def secret(db):
    return QueueFactory(name="Payroll", folder=FolderFactory(path="Secret"), priority=900)


@pytest.fixture
def driver(driver):
    Worker.objects.update(heartbeat_at=clock.now() + timedelta(minutes=10))
    return driver


def why(actor, item):
    """The sentence for a ready item, which is its queue's too."""
    said = why_item(actor, fresh(item))
    assert said.cause == why_queue(fresh(item.queue), actor).cause
    return said.message


def test_a_queue_that_moves_or_is_empty_has_no_cause(queue, driver, viewer):
    assert why_queue(queue) is None
    item = add(queue)
    assert why_queue(fresh(queue)) is None
    claims = driver.claim()
    assert why_item(viewer, fresh(item)) is None
    driver.complete(claims)
    assert why_item(viewer, fresh(item)) is None


def test_a_pause_says_who_when_and_why(queue, admin, viewer):
    item = add(queue)
    pause_queue(admin, queue.code, PauseInput(reason="Audit"))
    Queue.objects.update(paused_at=datetime(2020, 3, 4, 17, 5, tzinfo=UTC))
    with timezone.override("Europe/Paris"):
        assert why(viewer, item) == "Paused by admin at 18:05 CET on Mar 4, 2020: “Audit”"


def test_every_hold_is_listed_and_a_hidden_parent_is_not_named(secret, admin, viewer):
    queue = QueueFactory(parent=secret)
    pause_queue(admin, secret.code)
    pause_queue(admin, queue.code)
    with locked(queue, descendants=True) as ledger:
        holds.set_schedule_hold(ledger, queue, True)

    explained = explain_queue(viewer, fresh(queue))

    assert [hold.cause for hold in explained.holds] == ["manual", "schedule", "parent"]
    assert "payroll" not in explained.model_dump_json().lower()
    assert "Payroll" in explain_queue(admin, fresh(queue)).holds[2].message


def test_a_schedule_says_when_it_lets_go(queue, viewer):
    today = clock.now().date()
    days = [today + timedelta(days=ahead) for ahead in range(3)]
    Schedule.objects.create(queue=queue, time_zone="UTC", blackout_dates=[str(day) for day in days[:2]])
    with locked(queue, descendants=True) as ledger:
        holds.set_schedule_hold(ledger, queue, True)
    assert why(viewer, add(queue)).startswith(f"Outside its schedule until 00:00 UTC on {days[2]:%b %-d}")


def test_the_breaker_shows_the_error_of_a_failed_item_and_of_a_probe(driver, viewer, advance):
    queue = QueueFactory(breaker_threshold=1)
    items = add_many(queue, 2)
    driver.fail(driver.claim(1), "Key expired", "application")
    assert "The breaker has held the queue" in why(viewer, items[1])
    assert breaker_failure(fresh(queue))[1] == "Key expired"
    advance(seconds=3)
    driver.fail(driver.claim(1), "Still expired", "application")
    assert breaker_failure(fresh(queue))[1] == "Still expired"


def test_limits_say_what_is_full(driver, admin, viewer):
    queue = QueueFactory(concurrency_limit=5)
    set_rate_limit(admin, queue.code, RateLimitInput(limit=6, duration=5_430_000))
    last = add_many(queue, 7)[-1]
    claims = driver.claim()
    assert why(viewer, last) == "All 5 slots are busy."
    driver.complete(claims)
    driver.claim()
    assert why(viewer, last).startswith("At its rate limit: the next item starts in 1 hour, ")


def test_a_higher_queue_is_named_only_to_those_who_may_see_it(queue, secret, driver, admin, viewer):
    Worker.objects.update(slots=2)
    add_many(secret, 2)
    item = add(queue)
    driver.claim(2)
    assert why(viewer, item) == str(why_queue(fresh(queue))) == "A queue of higher priority has the workers."
    assert why(admin, item) == "A queue of higher priority, “Payroll”, has the workers."
    Queue.objects.update(priority=500)
    assert why(viewer, item) == "Every worker is busy."


def test_dead_workers_are_the_cause_for_ready_and_running_items(queue, driver, viewer, advance):
    running, ready = add_many(queue, 2)
    driver.claim(1)
    advance(minutes=11)
    assert why(viewer, ready) == "No worker is alive."
    assert why_item(viewer, fresh(running)).cause == "silentWorker"


def test_an_item_with_no_trigger_needs_a_performer_and_no_worker(db, viewer):
    item = add(QueueFactory(trigger=None))
    assert why(viewer, item) == "Items with no trigger wait for a performer, and none has been seen."
    Queue.objects.update(performer_seen_at=clock.now())
    assert why_queue(fresh(item.queue)) is None


def test_delays_say_what_kind_they_are(driver, viewer, advance):
    queue = QueueFactory(max_retries=1, retry_delay_ms=600_000, cooldown_ms=60_000)
    retried, _ = add(queue), add(queue, dedup_key="a")
    driver.fail(driver.claim(), kind="application")
    advance(seconds=61)
    driver.claim()
    items = {
        "backoff": retried,
        "followUp": add(queue, dedup_key="a"),
        "cooldown": add(queue, dedup_key="b"),
        "deferred": add(queue, defer_at=clock.now() + timedelta(days=2)),
    }
    assert [why_item(viewer, fresh(item)).cause for item in items.values()] == list(items)


def test_a_429_is_named_as_the_cause_of_its_delay_and_of_no_later_one(driver, advance, admin):
    queue = QueueFactory(max_retries=1, retry_delay_ms=60_000)
    item = add(queue)
    driver.report(driver.claim(), Outcome(ending=Ending.THROTTLED, retry_after_ms=30_000))
    assert [why_queue(fresh(queue)).cause, why_item(admin, fresh(item)).cause] == ["throttled", "throttled"]
    advance(seconds=31)
    driver.fail(driver.claim(), kind="application")
    assert [why_queue(fresh(queue)).cause, why_item(admin, fresh(item)).cause] == ["delayed", "backoff"]


def test_a_trial_batch_holds_its_other_rows(queue, driver, viewer):
    add_group(queue, 3, trial_size=1)
    driver.complete_all()
    assert why(viewer, Item.objects.filter(state="held")[0]).startswith("Its batch “rows” is on trial")


def test_a_parent_names_the_failure_below_it_unless_that_is_hidden(queue, secret, driver, admin, viewer):
    failed, hidden = add(queue, reference="scan"), add(secret, reference="salaries")
    driver.fail_all()
    parent = add(queue, children=[add(queue), failed])
    assert (
        str(why_item(viewer, parent)) == "Waiting on its child “scan”, which has failed, and on 1 other item."
    )
    assert why_item(viewer, add(queue, children=[parent])).href == f"/items/{failed.key}"
    doomed = add(queue, children=[failed], on_child_failure="fail")
    assert str(why_item(viewer, doomed)) == "Failed because of its child “scan”, which has failed."

    blind = add(queue, children=[hidden])
    assert str(why_item(viewer, blind)) == "Waiting on work in a folder that you can't see."
    assert "salaries" in str(why_item(admin, blind))
