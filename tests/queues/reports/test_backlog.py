from datetime import timedelta

import pytest
from django.db import connection

from queues.engine import clock
from queues.reports import backlog
from tests.driver import add_many, fresh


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
