from contextlib import suppress
from functools import partial
from threading import Barrier, BrokenBarrierError

import pytest

from queues.engine import locked
from tests.driver import add, add_group, fresh
from tests.factories import MembershipFactory, QueueFactory
from tests.queues.engine.test_races import at_once

pytestmark = pytest.mark.usefixtures("driver")


def test_an_item_moves_for_an_operator_of_both_queues(api_as, queue):
    legal, item = QueueFactory(name="legal", folder__path="Legal"), add(queue)
    api, path = api_as("operator"), f"/items/{item.key}/move"

    assert api_as("reviewer").post(path, {"to": "invoices"}).status_code == 403
    assert api_as("operator", "Legal").post(path, {"to": "legal"}).status_code == 404
    assert api.post(path, {"to": "legal"}).status_code == 422
    MembershipFactory(user=api.user, folder=legal.folder, role="viewer")
    assert api.post(path, {"to": "legal"}).status_code == 403
    MembershipFactory(user=api.user, folder=legal.folder, role="operator")
    assert api.post(path, {"to": "legal"}).status_code == 200
    assert (fresh(item).queue, fresh(item).trigger) == (legal, queue.trigger)


def test_a_bulk_move_skips_what_cannot_move_and_says_why(api_as, queue):
    target = QueueFactory(name="target", enforce_unique_reference=True, encrypted=True)
    add(target, reference="taken", dedup_key="busy")
    first = add(queue, {"secret": "marker"}, reference="twice")
    for fields in ({"reference": "twice"}, {"reference": "taken"}, {"dedup_key": "busy"}):
        add(queue, **fields)
    add_group(queue, 3)
    api = api_as("operator")

    def move(source, to):
        body = {"kind": "move", "filter": {"queue": source}, "parameters": {"to": to}, "confirmed": True}
        return api.post("/bulk-actions", body)

    action = move("invoices", "target").json()
    assert (action["status"], action["done"]) == ("done", 1)
    assert (fresh(first).queue, fresh(queue).n_items) == (target, 6)
    assert b"marker" not in fresh(first).stored_content
    assert move("target", "invoices").status_code == 422


def test_a_batch_moves_whole_once_its_running_items_end(api_as, client_as, queue, driver):
    target, group = QueueFactory(name="target"), add_group(queue, 3)
    api, path = api_as("operator"), f"/batches/{group.uuid}/move"
    running = driver.claim(1)

    assert api_as("viewer").post(path, {"to": "target"}).status_code == 403
    assert api_as("operator", "Legal").post(path, {"to": "target"}).status_code == 404
    assert api.post(f"/items/{group.items.last().key}/move", {"to": "target"}).status_code == 409
    assert api.post(path, {"to": "target"}).json() == {"arrived": False}
    driver.complete(running)
    assert api.post(path, {"to": "target"}).json() == {"arrived": True}
    assert (fresh(target).n_completed, fresh(target).n_ready) == (1, 2)

    client = client_as("operator")
    assert "3 items" in client.get(path).text
    client.post(path, {"to": queue.uuid})
    assert fresh(queue).n_items == 3


@pytest.mark.django_db(transaction=True)
def test_writers_in_two_queues_do_not_deadlock_on_the_batches_that_move_between_them(api_as, queue, driver):
    target, groups = QueueFactory(name="target"), [add_group(queue, 1), add_group(queue, 1)]
    driver.claim()
    for group in groups:
        assert api_as("operator").post(f"/batches/{group.uuid}/move", {"to": "target"}).status_code == 200
    both_hold_one = Barrier(2)

    def write(home, first, second):
        with locked(home) as ledger:
            ledger.group(first)
            with suppress(BrokenBarrierError):
                both_hold_one.wait(0.3)
            return ledger.group(second)

    assert at_once(partial(write, queue, *groups), partial(write, target, *groups[::-1])) == groups[::-1]
