from datetime import timedelta

import pytest
from django.db import connection

from queues.engine import clock, edits
from queues.reports import backlog
from tests.driver import add_many, fresh
from tests.queues.upkeep.keeping import change


def test_counting_overdue_items_stops_at_the_cap(queue):
    add_many(queue, 5, due_at=clock.now() - timedelta(hours=1))
    assert backlog.overdue([fresh(queue)], clock.now(), cap=3) == {queue.pk: 3}


@pytest.mark.parametrize("measure", [backlog.overdue, backlog.oldest_wait_ms])
def test_a_longer_backlog_takes_the_database_no_more_steps(queue, measure):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite counts its steps.")

    def steps_after_adding(count):
        add_many(queue, count)
        queues, now, steps = [fresh(queue)], clock.now(), []
        connection.connection.set_progress_handler(lambda: steps.append(1), 100)
        measure(queues, now)
        connection.connection.set_progress_handler(None, 0)
        return len(steps)

    short = steps_after_adding(200)
    assert steps_after_adding(2000) <= short + 2


def test_the_oldest_wait_is_found_behind_many_items_that_were_retried(queue, driver, advance):
    retried = add_many(queue, backlog.WAIT_SAMPLE + 1)
    driver.fail_all()
    add_many(queue, 1)
    advance(hours=1)
    change(retried, edits.retry)
    assert backlog.oldest_wait_ms([fresh(queue)], clock.now())[queue.pk] >= 3_600_000
