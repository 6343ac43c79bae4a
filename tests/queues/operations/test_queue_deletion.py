from datetime import timedelta

import pytest

from queues.engine import clock, holds, locked, moves
from queues.models import Item, ItemGroup, JournalEntry, Queue
from queues.operations import queue_deletion
from queues.upkeep.deleted_queues import clear_deleted_queues
from tests.driver import add, add_group, add_many, fresh
from tests.factories import QueueFactory

pytestmark = pytest.mark.usefixtures("driver")


@pytest.fixture
def api(api_as):
    return api_as("manager")


@pytest.fixture
def default(db):
    return QueueFactory(name="default", is_default=True)


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(moves, "MOVE_STEP", 2)


@pytest.fixture
def one_step_in_the_request(monkeypatch, small_steps):
    monkeypatch.setattr(queue_deletion, "INLINE_SECONDS", 0)


def upkeep():
    while clear_deleted_queues():
        pass


def test_an_empty_queue_goes_at_once_and_frees_its_name_and_code(api, queue, advance):
    assert api.delete("/queues/invoices").status_code == 204
    assert api.get(f"/queues/{queue.uuid}").status_code == 404
    assert api.post("/queues", {"name": "Invoices"}).json()["code"] == "invoices"

    advance(minutes=2)
    upkeep()
    assert not Queue.objects.filter(pk=queue.pk).exists()
    assert JournalEntry.objects.get(action="queue.deleted").folder == queue.folder


def test_a_queue_with_items_needs_a_choice_and_the_default_never_goes(api, api_as, queue, default):
    add(queue)
    assert api.delete("/queues/invoices").json()["code"] == "wrong_state"
    assert api.delete("/queues/default?items=delete").json()["code"] == "wrong_state"
    assert api.delete("/queues/invoices?items=delete&to=default").status_code == 422
    assert api.delete("/queues/invoices?items=move&to=invoices").status_code == 422
    assert api_as("operator").delete("/queues/invoices?items=delete").status_code == 403
    assert api_as("manager", "Legal").delete("/queues/invoices?items=delete").status_code == 404
    assert fresh(queue).deleted_at is None


@pytest.mark.usefixtures("small_steps")
def test_moving_brings_items_batches_and_flows_to_the_default_with_their_triggers(
    api, queue, default, driver
):
    add(queue)
    driver.fail_all()
    add(queue, children=add_many(queue, 3))
    group = add_group(queue, 5)
    add(queue, dedup_key="a")
    add(default, dedup_key="a")

    assert api.delete("/queues/invoices?items=move").status_code == 204
    assert (fresh(default).n_items, fresh(group).queue) == (12, default)
    assert default.items.filter(trigger=queue.trigger).count() == 11
    driver.complete_all()
    assert (fresh(default).n_completed, fresh(group).final_totals["completed"]) == (11, 5)


def test_a_move_that_would_expose_or_duplicate_items_is_refused(api_as, default):
    admin = api_as("admin")
    add(QueueFactory(name="sealed", encrypted=True))
    add(QueueFactory(name="legal", folder__path="Legal"), reference="A")
    add(QueueFactory(name="unique", enforce_unique_reference=True), reference="A")

    assert "encrypted" in admin.delete("/queues/sealed?items=move").json()["message"]
    assert "name the queue" in admin.delete("/queues/legal?items=move").json()["message"]
    assert admin.delete("/queues/legal?items=move&to=unique").json()["code"] == "duplicate"
    assert not Queue.objects.exclude(deleted_at=None).exists()
    assert admin.delete("/queues/legal?items=move&to=default").status_code == 204


@pytest.mark.usefixtures("small_steps")
def test_deleting_removes_flows_and_closes_batches_as_stopped(api, queue, advance):
    group = add_group(queue, 5)
    add(queue, children=[add(queue, children=[group.items.first(), *add_many(queue, 3)])])

    assert api.delete("/queues/invoices?items=delete").status_code == 204
    assert not Item.objects.exists()
    assert fresh(group).stopped_at
    assert fresh(group).final_totals["canceled"] == 5

    advance(minutes=2)
    upkeep()
    assert fresh(group).has_news
    ItemGroup.objects.update(has_news=False)
    advance(minutes=2)
    upkeep()
    assert not Queue.objects.exists()


def test_the_guard_names_dependents_and_cancels_them_only_when_asked(api, queue, default):
    parent = add(default, children=[add(queue)])

    assert api.get("/queues/invoices/deletion-preview").json()["dependents"] == [parent.key]
    refusal = api.delete("/queues/invoices?items=delete").json()
    assert (refusal["code"], refusal["details"]["items"]) == ("flow_unsafe", [parent.key])
    assert api.delete("/queues/invoices?items=delete&withDependents=true").status_code == 204
    assert fresh(parent).state == "canceled"


@pytest.mark.parametrize(("choice", "left"), [("move", 4), ("delete", 0)])
def test_running_items_are_waited_for_and_nothing_else_starts(api, queue, default, driver, choice, left):
    add_group(queue, 2)
    add_many(queue, 2)
    running = driver.claim(3)
    api.delete(f"/queues/invoices?items={choice}")
    upkeep()

    assert fresh(queue).n_active == 3
    assert all(claim.queue_id == default.pk for claim in driver.claim())
    driver.complete(running)
    upkeep()
    assert (fresh(queue).n_items, fresh(default).n_items) == (0, left)


@pytest.mark.usefixtures("one_step_in_the_request")
def test_upkeep_finishes_a_big_move_whose_target_cannot_be_deleted_meanwhile(api, queue):
    target = QueueFactory(name="target")
    add_many(queue, 7)
    api.delete("/queues/invoices?items=move&to=target")

    assert fresh(target).n_items == 2
    assert api.delete("/queues/target?items=delete").json()["code"] == "wrong_state"
    upkeep()
    assert fresh(target).n_items == 7


@pytest.mark.usefixtures("one_step_in_the_request")
def test_the_queue_comes_back_if_its_target_starts_to_refuse_items(api, queue):
    target = QueueFactory(name="target", enforce_unique_reference=True)
    for reference in "ABC":
        add(queue, reference=reference)
    api.delete("/queues/invoices?items=move&to=target")
    add(target, reference="C")
    upkeep()

    assert [item["reference"] for item in api.get("/queues/invoices/items").json()["items"]] == ["C"]


def test_nested_queues_move_up_and_lose_its_hold(api, queue):
    middle = QueueFactory(name="middle", parent=queue)
    lowest = QueueFactory(name="lowest", parent=middle)
    with locked(middle, descendants=True) as ledger:
        holds.pause(ledger, middle, "operator")
    api.delete("/queues/middle")

    assert (fresh(lowest).parent, fresh(lowest).holds) == (queue, [])


def test_a_flow_goes_on_after_its_parents_old_queue_is_dropped(api, queue, default, driver, advance):
    parent = add(queue, children=[add(QueueFactory())])
    api.delete("/queues/invoices?items=move")
    advance(minutes=2)
    upkeep()

    assert not Queue.objects.filter(pk=queue.pk).exists()
    driver.complete(driver.claim())
    assert fresh(parent).state == "ready"


def test_the_journal_keeps_who_edited_a_deleted_item_but_not_its_content(api, queue):
    item, other = add(queue, {"iban": "old"}), add(QueueFactory(), {"iban": "old"})
    for each in (item, other):
        api.patch(f"/items/{each.key}", {"content": {"iban": "new"}})
    api.delete("/queues/invoices?items=delete")

    gone, kept = JournalEntry.objects.filter(action="item.edited").order_by("id")
    assert (gone.actor, gone.subject, gone.details) == (api.user.username, item.key, {})
    assert kept.details["before"] == {"content": {"iban": "old"}}


@pytest.mark.usefixtures("one_step_in_the_request")
def test_a_queue_that_comes_back_has_its_trigger_parent_and_schedule(api):
    parent, target = QueueFactory(), QueueFactory(name="target", enforce_unique_reference=True)
    queue = QueueFactory(name="nested", parent=parent)
    today = clock.now().date()
    days = [str(today + timedelta(days=ahead)) for ahead in (0, 1)]
    api.put("/queues/nested/schedule", {"timeZone": "UTC", "blackoutDates": days})
    for reference in "ABC":
        add(queue, reference=reference)
    api.delete("/queues/nested?items=move&to=target")
    add(target, reference="C")
    upkeep()

    back = fresh(queue)
    assert (back.deleted_at, back.trigger, back.parent, back.holds) == (
        None,
        queue.trigger,
        parent,
        ["schedule"],
    )


def test_a_deleted_follow_up_moves_with_the_rest(api, queue, default, driver):
    add(queue, dedup_key="a")
    running = driver.claim()
    api.delete(f"/items/{add(queue, dedup_key='a', cooldown_ms=1000).key}")
    driver.complete(running)
    api.delete("/queues/invoices?items=move")

    assert (fresh(queue).n_items, fresh(default).n_items) == (0, 2)
