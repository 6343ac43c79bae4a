import pytest

from queues.engine import clock, holds, locked
from queues.models import Worker
from queues.reports.why import why_queue
from queues.triggers.outcome import Ending, Outcome
from tests.driver import add, add_many, fresh
from tests.factories import QueueFactory


def too_many(seconds):
    return Outcome(ending=Ending.THROTTLED, retry_after_ms=seconds and seconds * 1000)


@pytest.mark.parametrize(
    ("limit", "allowed", "retry_after"), [(1, 1, 1), (10, 5, 1), (100, 2, 1), (None, 5, 1), (10, 5, None)]
)
def test_every_item_gets_through_an_endpoint_that_allows_few_requests(
    driver, advance, limit, allowed, retry_after
):
    queue, count, refused = QueueFactory(concurrency_limit=limit), allowed * 30, 0
    add_many(queue, count)
    for _ in range(60):
        left = allowed
        while claims := driver.claim():
            driver.complete(claims[:left])
            driver.report(claims[left:], too_many(retry_after))
            left, refused = max(left - len(claims), 0), refused + len(claims[left:])
        advance(seconds=retry_after or 3)
    assert (fresh(queue).n_completed, fresh(queue).n_failed) == (count, 0)
    assert refused < 6 * count


def test_one_refused_item_holds_up_no_other(queue, driver, advance):
    add(queue)
    for _ in range(10):
        advance(seconds=31)
        driver.report(driver.claim(), too_many(30))
    other = add(queue)
    assert [claim.item_id for claim in driver.claim()] == [other.pk]


def test_a_queue_waits_a_minute_at_most_and_then_starts_at_half_its_pace(queue, driver, advance):
    add_many(queue, 40)
    driver.report(driver.claim(), too_many(3600))
    assert (driver.claim(), why_queue(fresh(queue)).cause) == ([], "throttled")
    advance(seconds=61)
    Worker.objects.update(heartbeat_at=clock.now())
    claims = driver.claim()
    assert why_queue(fresh(queue)).message.endswith("5 may run at once.")
    driver.complete(claims)
    assert (len(claims), len(driver.claim())) == (5, 10)


def test_full_pace_returns_though_long_runs_fill_the_fewer_slots(queue, driver, advance):
    add_many(queue, 40)
    driver.report(driver.claim()[:5], too_many(1))
    advance(seconds=2)
    assert driver.claim() == []
    advance(minutes=5)
    assert len(driver.claim()) == 5


def test_a_resume_ends_the_wait(queue, driver):
    add_many(queue, 40)
    driver.report(driver.claim(), too_many(3600))
    with locked(queue, descendants=True) as ledger:
        holds.pause(ledger, queue, "test")
        holds.resume(ledger, queue)
    assert len(driver.claim()) == 10
