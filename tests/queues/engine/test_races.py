"""Writers on separate connections, released at the same instant."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Barrier

import pytest
from django.db import connection

from queues.engine import edits, holds, locked
from queues.errors import FlowUnsafe
from queues.models import Item
from tests.driver import add, add_many, fresh
from tests.factories import QueueFactory

pytestmark = pytest.mark.django_db(transaction=True)
ROUNDS = range(12)


def at_once(*actions):
    barrier = Barrier(len(actions))

    def perform(action):
        connection.ensure_connection()
        barrier.wait()
        try:
            with suppress(FlowUnsafe):
                return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(perform, actions))


def test_claims_at_once_keep_to_the_limits(driver):
    limited = QueueFactory(concurrency_limit=7)
    rated = QueueFactory(concurrency_limit=None, rate_limit=5, rate_window_ms=3_600_000)
    add_many(limited, 50), add_many(rated, 50)
    claims = [claim for some in at_once(*[partial(driver.claim, 6)] * 6) for claim in some]
    assert len({claim.item_id for claim in claims}) == len(claims) == 12


def test_nothing_is_claimed_after_pause_has_answered(queue, driver):
    def pause():
        with locked(queue, descendants=True) as ledger:
            holds.pause(ledger, queue, "test")
        return fresh(queue).claims

    add_many(queue, 300)
    claims_at_pause, *_ = at_once(pause, driver.complete_all, driver.complete_all)
    assert fresh(queue).claims == claims_at_pause


def test_a_parent_added_as_its_child_completes_is_released(queue, driver):
    for _ in ROUNDS:
        child = add(QueueFactory())
        finish = partial(driver.complete, driver.claim())
        parent, _ = at_once(partial(add, queue, children=[child], trigger_id=None), finish)
        assert fresh(parent).state == "ready"


def test_a_parent_added_as_its_child_is_deleted_is_refused_or_protects_it(queue, driver):
    def delete(child):
        with locked(child.queue_id) as ledger:
            return edits.cancel(ledger, Item.objects.filter(pk=child.pk))

    for _ in ROUNDS:
        child = add(QueueFactory())
        parent, deleted = at_once(partial(add, queue, children=[child]), partial(delete, child))
        assert (parent is None) == (deleted == 1)


def test_last_children_that_finish_at_once_in_crossing_flows_release_their_parents(driver):
    for _ in ROUNDS:
        queues = [QueueFactory(), QueueFactory()]
        children = [add(queue) for queue in queues]
        claims = driver.claim()
        parents = [add(queue, children=children, trigger_id=None) for queue in queues]
        at_once(*(partial(driver.complete, [claim]) for claim in claims))
        assert [fresh(parent).state for parent in parents] == ["ready", "ready"]
