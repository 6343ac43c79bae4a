from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from queues.engine import clock, delays, groups, holds, locked, room, sql
from queues.engine.settle import Report
from queues.engine.turn import take_turn
from queues.limits import SAFE_INTEGER
from queues.models import Bucket, Item, Priority, Span
from queues.triggers.outcome import completed
from tests.driver import add, add_group, add_many, fresh
from tests.factories import QueueFactory


def ids(claims):
    return [claim.item_id for claim in claims]


def test_an_item_is_claimed_and_completed_with_its_result(queue, driver):
    item = add(queue, {"big": 2**80})
    driver.complete(driver.claim(), {"ok": True})
    item = fresh(item)
    assert (item.state, item.content, item.result) == ("completed", {"big": 2**80}, {"ok": True})
    assert (fresh(queue).n_completed, fresh(queue).wake_at) == (1, None)
    assert sum(Bucket.objects.filter(span=Span.MINUTE).values_list("completed", flat=True)) == 1


def test_items_start_by_priority_then_due_date_then_arrival(queue, driver):
    soon = clock.now() + timedelta(hours=1)
    low, first, second = add(queue, priority=Priority.LOW), add(queue), add(queue)
    later, due = add(queue, due_at=soon + timedelta(hours=1)), add(queue, due_at=soon)
    assert ids(driver.claim(1)) == [due.pk]
    high = add(queue, priority=Priority.HIGH)
    assert fresh(queue).n_prioritized == 1
    assert ids(driver.claim()) == [high.pk, later.pk, first.pk, second.pk, low.pk]


def test_the_concurrency_limit_binds_every_claim(driver):
    add_many(QueueFactory(concurrency_limit=3), 10)
    running = driver.claim()
    assert (len(running), driver.claim()) == (3, [])
    driver.complete(running[:1])
    assert len(driver.claim()) == 1


def test_a_repeated_report_changes_nothing(queue, driver):
    item = add(queue)
    claims = driver.claim()
    driver.complete(claims, 1)
    driver.complete(claims, 2)
    driver.fail(claims)
    assert (fresh(item).result, fresh(queue).n_completed, fresh(queue).n_failed) == (1, 1, 0)


def test_the_higher_queue_takes_free_slots_first_and_equals_share(driver):
    low, left, right = (QueueFactory(priority=p, concurrency_limit=None) for p in (100, 500, 500))
    for queue in (low, left, right):
        add_many(queue, 20)
    assert sorted(claim.queue_id for claim in driver.claim(4)) == [left.pk, left.pk, right.pk, right.pk]
    urgent = add(QueueFactory(priority=1000))
    assert ids(driver.claim(1)) == [urgent.pk]


def test_a_queue_of_long_runs_does_not_take_over_an_equal_queues_slots(driver):
    slow, quick = QueueFactory.create_batch(2, concurrency_limit=None)
    add_many(slow, 50), add_many(quick, 50)
    claims = driver.claim(20)
    for _ in range(3):
        driver.complete(ended := [claim for claim in claims if claim.queue_id == quick.pk])
        claims = driver.claim(len(ended))
    assert (fresh(slow).n_active, fresh(quick).n_active) == (10, 10)


def test_many_equal_queues_take_turns_a_few_at_a_time(driver):
    queues = [QueueFactory(concurrency_limit=None) for _ in range(12)]
    for queue in queues:
        add_many(queue, 30)
    claims = []
    for _ in range(6):
        reports = [Report(claim.item_id, claim.attempt, claim.queue_id, completed(None)) for claim in claims]
        claims = driver.take_turn(reports, free=20, idle=True).claims
        assert len({claim.queue_id for claim in claims}) == 4
    assert [fresh(queue).n_ready for queue in queues] == [20] * 12


def test_a_held_or_limited_queue_blocks_nobody(driver):
    low = QueueFactory(priority=1)
    for _ in range(6):
        add_many(QueueFactory(priority=900, concurrency_limit=1), 2)
    item = add(low)
    assert item.pk in ids(driver.claim() + driver.claim())


def test_no_window_holds_more_claims_than_the_rate_limit(driver, advance):
    queue = QueueFactory(rate_limit=5, rate_window_ms=10_000, concurrency_limit=None)
    add_many(queue, 40)
    starts = []
    for second in range(45):
        with locked(queue) as ledger:
            holds.pause(ledger, queue, "test") if 12 <= second < 27 else holds.resume(ledger, queue)
        starts += [Item.objects.get(pk=claim.item_id).started_at for claim in driver.claim(2)]
        advance(seconds=1)
    assert len(starts) >= 18
    assert all(b - a > timedelta(seconds=10) for a, b in zip(starts, starts[5:], strict=False))


def test_a_rate_limit_ends_when_it_expires(driver, advance):
    expiry = clock.now() + timedelta(seconds=5)
    queue = QueueFactory(rate_limit=1, rate_window_ms=SAFE_INTEGER, rate_expires_at=expiry)
    add_many(queue, 3)
    assert (len(driver.claim()), driver.claim()) == (1, [])
    assert room.next_start(fresh(queue), clock.now()) == expiry
    advance(seconds=6)
    assert len(driver.claim()) == 2


def test_nothing_starts_in_a_paused_queue_or_below_it(driver, advance):
    queue = QueueFactory(max_retries=1)
    nested = QueueFactory(parent=QueueFactory(parent=queue))
    add(queue)
    driver.fail(driver.claim(), kind="application")
    add(queue, defer_at=clock.now() + timedelta(seconds=5))
    with locked(queue, descendants=True) as ledger:
        holds.pause(ledger, queue, "test")
    add(queue), add(nested)
    advance(seconds=10)
    assert driver.claim() == []
    assert (fresh(queue).n_ready, fresh(queue).n_delayed, fresh(nested).holds) == (3, 0, ["parent"])
    with locked(queue, descendants=True) as ledger:
        holds.resume(ledger, queue)
    assert len(driver.claim()) == 4


def test_promote_takes_the_soonest_due_first(queue, driver):
    late, soon = (add(queue, defer_at=clock.now() + timedelta(hours=hours)) for hours in (2, 1))
    with locked(queue) as ledger:
        assert delays.promote(ledger, ledger.queue(queue), 1) == 1
    assert (fresh(soon).state, fresh(late).state) == ("ready", "delayed")


def test_a_promotion_larger_than_a_step_is_finished_by_turns(queue, driver, monkeypatch):
    monkeypatch.setattr(delays, "STEP", 3)
    tomorrow = clock.now() + timedelta(days=1)
    add_many(queue, 8, defer_at=tomorrow)
    with locked(queue) as ledger:
        assert delays.promote(ledger, ledger.queue(queue), None) == 8
    add(queue, defer_at=tomorrow - timedelta(hours=1))
    driver.complete_all()
    assert (fresh(queue).n_completed, fresh(queue).n_delayed) == (8, 1)


def test_workers_leave_items_without_a_trigger_to_performers(queue, driver):
    add(queue, trigger_id=None)
    assert (driver.claim(), fresh(queue).wake_at) == ([], None)


def test_a_turn_takes_as_many_statements_for_sixty_items_as_for_two(driver):
    add_many(QueueFactory(concurrency_limit=None), 300)

    def statements(count):
        reports = [Report(c.item_id, c.attempt, c.queue_id, completed(1)) for c in driver.claim(count)]
        with CaptureQueriesContext(connection) as queries:
            assert len(take_turn(driver.worker.pk, reports, free=count, idle=True).claims) == count
        return len(queries)

    # The first turn of a minute takes one more, for its bucket.
    assert min(statements(60), statements(60)) == min(statements(2), statements(2)) <= 12


@pytest.mark.parametrize("analyzed_when_empty", [True, False])
def test_a_claim_reads_its_index_in_order(queue, driver, analyzed_when_empty):
    if analyzed_when_empty:
        if sql.on_postgres():  # Without this, the table's size would stay at zero after the rollback.
            sql.run(f"TRUNCATE {sql.ITEM} CASCADE")
        sql.run(f"ANALYZE {sql.ITEM}")
    add_many(queue, 500)
    explain = "EXPLAIN" if sql.on_postgres() else "EXPLAIN QUERY PLAN"
    with locked(queue, turn=True):
        plan = str(sql.run(f"{explain} {sql.NEXT_READY}", [queue.pk, "w", 0, 0, 100]))
    assert "item_claim" in plan
    assert "Sort" not in plan and "TEMP B-TREE" not in plan


def test_a_claim_reads_no_more_after_many_items_under_a_long_open_transaction(driver):
    if not sql.on_postgres():
        pytest.skip("Only PostgreSQL keeps dead rows in an index.")

    def entries_read():
        return sql.run("SELECT pg_stat_get_xact_tuples_returned('item_claim'::regclass)")[0][0]

    # The test's own transaction is the long one: nothing that it changes can be cleaned up.
    add_many(QueueFactory(concurrency_limit=None), 3000)
    for _ in range(29):
        driver.complete(driver.claim())
    before = entries_read()
    assert len(driver.claim(10)) == 10
    assert 10 <= entries_read() - before <= 20


def test_a_turn_reads_its_batch_again_after_anyone_else_has_written(driver):
    queue = QueueFactory()
    group = add_group(queue, 30)
    driver.complete(driver.claim(5))
    assert driver.take_turn([], free=5, idle=True).ledger.follows_on

    with locked(queue) as ledger:
        groups.pause(ledger, group)

    assert driver.claim() == []
    assert (fresh(group).n_active, fresh(group).n_completed) == (5, 5)


def test_a_failed_turn_leaves_nothing_behind_for_the_next(driver, monkeypatch):
    group = add_group(QueueFactory(), 30)
    driver.complete(driver.claim(5))
    claims = driver.claim(5)
    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(sql.Writes, "send", Mock(side_effect=OperationalError))
        driver.complete(claims)

    driver.complete(claims)

    assert fresh(group).n_completed == 10
    assert sum(Bucket.objects.filter(span=Span.MINUTE).values_list("completed", flat=True)) == 10
