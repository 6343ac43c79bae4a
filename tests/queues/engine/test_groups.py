import pytest

from queues.engine import edits, groups, locked, moves, staging, steps
from queues.errors import Duplicate, Invalid, WrongState
from queues.models import Item
from queues.triggers.outcome import Ending, Outcome
from tests.driver import add, add_group, fresh, new_item
from tests.factories import QueueFactory


def flag(change, group):
    with locked(group.queue_id) as ledger:
        return change(ledger, group)


def flag_and_follow(change, group):
    flag(change, group)
    steps.bring_up_to_date(fresh(group))


def staged(queue, *chunks):
    with locked(queue) as ledger:
        group = groups.open_group(ledger, queue, "rows")
        for references in chunks:
            staging.stage(ledger, group, [new_item(queue, reference=reference) for reference in references])
    return group


def test_staged_rows_are_in_no_count_and_keep_the_group_from_finishing(queue, driver):
    group = staged(queue, "ab", "cd")
    assert (fresh(queue).n_items, fresh(group).totals["requested"], driver.claim()) == (0, 0, [])
    flag(groups.accept, group)
    flag(groups.catch_up, group)
    driver.complete_all()
    assert (fresh(group).n_completed, fresh(group).finished_at) == (2, None)
    steps.bring_up_to_date(fresh(group))
    driver.complete_all()
    assert fresh(group).final_totals == {
        "requested": 4,
        "completed": 4,
        "failed": 0,
        "timeout": 0,
        "canceled": 0,
    }
    assert [item.reference for item in group.items.order_by("id")] == list("abcd")


def test_a_group_finishes_once_and_later_retries_are_only_changes(queue, driver):
    group = add_group(queue, 2)
    driver.fail_all(kind="timeout")
    finished = fresh(group)
    with locked(queue) as ledger:
        edits.retry(ledger, ledger.load(group.items.all()))
    driver.complete_all()
    group = fresh(group)
    assert (group.finished_at, group.final_totals["timeout"]) == (finished.finished_at, 2)
    assert (group.totals["completed"], finished.changed_at) == (2, None)
    assert group.changed_at is not None


@pytest.mark.parametrize(
    ("change", "state"), [(groups.pause, "held"), (groups.stop_unless_finished, "canceled")]
)
def test_claims_obey_the_flag_before_the_items_have_caught_up(queue, driver, change, state):
    group = add_group(queue, 3)
    other = add(queue)
    flag(change, group)
    assert [claim.item_id for claim in driver.claim()] == [other.pk]
    assert {(item.state, item.started_at) for item in group.items.all()} == {(state, None)}


@pytest.mark.parametrize(
    ("ending", "state"),
    [("application", "failed"), ("stalled", "failed"), ("throttled", "canceled"), ("given_back", "canceled")],
)
def test_a_stopped_groups_running_item_gets_no_new_attempt(driver, ending, state):
    group = add_group(QueueFactory(max_retries=5), 3)
    running = driver.claim(1)
    flag_and_follow(groups.stop_unless_finished, group)
    assert (fresh(group).n_canceled, fresh(group).finished_at) == (2, None)
    driver.report(running, Outcome(ending=Ending(ending)))
    item = Item.objects.get(pk=running[0].item_id)
    assert (item.state, item.attempt) == (state, 1)
    assert fresh(group).finished_at is not None
    with pytest.raises(WrongState), locked(group.queue_id) as ledger:
        edits.retry(ledger, ledger.load(Item.objects.filter(pk=item.pk)))


def test_a_trial_runs_its_first_items_and_holds_the_rest(queue, driver):
    group = add_group(queue, 5, trial_size=2)
    driver.complete_all()
    assert (fresh(group).n_completed, fresh(group).n_held, fresh(group).finished_at) == (2, 3, None)
    flag_and_follow(groups.resume, group)
    driver.complete_all()
    assert fresh(group).final_totals["completed"] == 5


def test_staged_references_are_taken_until_the_import_is_dropped(driver):
    queue = QueueFactory(enforce_unique_reference=True)
    group = staged(queue, "ab")
    assert staging.duplicates(queue, [new_item(queue, reference=r) for r in "acc"]) == [0, 2]
    with pytest.raises(Duplicate):
        add(queue, reference="a")
    flag_and_follow(groups.stop_unless_finished, group)
    assert add(queue, reference="a").reference == "a"
    assert fresh(group).final_totals["requested"] == 0


def test_totals_and_references_outlive_removed_items(driver):
    queue = QueueFactory(enforce_unique_reference=True)
    group = staged(queue, "ab")
    flag_and_follow(groups.accept, group)
    driver.fail(driver.claim(1))
    driver.complete_all()
    with locked(queue) as ledger:
        edits.remove(ledger, ledger.load(group.items.all()))
    group = fresh(group)
    assert (fresh(queue).n_items, group.totals, group.changed_at) == (0, group.final_totals, None)
    with pytest.raises(Duplicate):
        add(queue, reference="b")


def test_a_group_moves_whole_once_its_running_item_ends(queue, driver):
    group, target = add_group(queue, 4, trial_size=None), QueueFactory(encrypted=True)
    running = driver.claim(1)
    with locked(queue, target) as ledger:
        moves.move_group(ledger, group, target)
    assert not steps.bring_up_to_date(fresh(group))
    assert driver.claim() == []
    driver.complete(running, "result")
    assert steps.bring_up_to_date(fresh(group))
    assert (fresh(queue).n_items, fresh(target).n_ready, fresh(target).n_completed) == (0, 3, 1)
    assert not any(b"number" in bytes(item.stored_content) for item in group.items.all())
    with pytest.raises(Invalid), locked(queue, target) as ledger:
        moves.move_group(ledger, group, queue)


@pytest.mark.parametrize("change", [groups.pause, groups.stop_unless_finished])
def test_the_retries_of_a_finished_group_can_be_paused_or_stopped(queue, driver, change):
    group = add_group(queue, 2)
    driver.fail_all()
    finished_at = fresh(group).finished_at
    assert not flag(change, group)
    with locked(queue) as ledger:
        edits.retry(ledger, ledger.load(group.items.all()))
    assert flag(change, group)
    assert (driver.claim(), fresh(group).finished_at) == ([], finished_at)


def test_a_moving_group_takes_its_references_at_once_and_leaves_no_item_behind(queue, driver, monkeypatch):
    monkeypatch.setattr(moves, "MOVE_STEP", 1)
    group, target = staged(queue, "abc"), QueueFactory(enforce_unique_reference=True)
    flag_and_follow(groups.accept, group)
    first, *others = driver.claim()
    driver.complete(others)
    with locked(queue, target) as ledger:
        moves.move_group(ledger, group, target)
    steps.bring_up_to_date(fresh(group))
    with pytest.raises(Duplicate):
        add(target, reference="a")
    driver.complete([first])
    assert steps.bring_up_to_date(fresh(group))
    assert (fresh(queue).n_items, fresh(target).n_completed) == (0, 3)


def test_catching_up_passes_over_a_group_that_has_been_erased(queue):
    group = staged(queue)
    flag(groups.stop_unless_finished, group)
    seen = fresh(group)
    group.delete()
    assert steps.bring_up_to_date(seen)
