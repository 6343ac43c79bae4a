import pytest

from queues.engine import edits, flows, groups, guard, locked, moves
from queues.engine.guard import Change, WouldStrand
from queues.errors import FlowUnsafe
from queues.models import Item
from tests.driver import add, add_group, add_many, fresh
from tests.factories import QueueFactory


def only(*items):
    return Item.objects.filter(pk__in=[item.pk for item in items])


def cancel(*items):
    with locked(*(item.queue_id for item in items)) as ledger:
        edits.cancel(ledger, only(*items))


def apply(edit, *items):
    with locked(*(item.queue_id for item in items)) as ledger:
        edit(ledger, ledger.load(only(*items)))


def test_a_parent_starts_after_its_last_child_in_any_queue_and_reads_their_results(queue, driver):
    children = [add(QueueFactory(), reference=name) for name in "ab"]
    parent = add(queue, children=children)
    first, second = driver.claim()
    driver.complete([first], 1)
    assert fresh(parent).state == "blocked"
    driver.complete([second], 2)
    assert [claim.item_id for claim in driver.claim()] == [parent.pk]
    assert [(c.reference, c.result) for c in flows.children_of([parent.pk])[parent.pk]] == [
        ("a", 1),
        ("b", 2),
    ]


@pytest.mark.parametrize("added", ["before", "after"])
@pytest.mark.parametrize(("policy", "state"), [("wait", "blocked"), ("fail", "failed"), ("ignore", "ready")])
def test_a_childs_failure_applies_the_parents_policy(queue, driver, policy, state, added):
    child = add(QueueFactory())
    running = driver.claim()
    if added == "after":
        driver.fail(running)
    parent = add(queue, children=[child], on_child_failure=policy)
    driver.fail(running)
    assert fresh(parent).state == state


def test_a_waiting_parent_goes_on_when_its_child_is_retried(queue, driver):
    child = add(queue)
    parent = add(queue, children=[child])
    driver.fail_all()
    apply(edits.retry, child)
    driver.complete_all()
    assert fresh(parent).state == "completed"


def test_a_failure_runs_up_a_chain_which_can_be_retried_only_from_the_bottom(queue, driver):
    chain = [add(queue)]
    for _ in range(5):
        chain.append(add(QueueFactory(), children=chain[-1:], on_child_failure="fail"))
    driver.fail_all()
    assert [fresh(item).failure_kind for item in chain] == ["business"] + ["dependency"] * 5
    with pytest.raises(FlowUnsafe):
        apply(edits.retry, chain[1])
    apply(edits.retry, *chain)
    driver.complete_all()
    assert {fresh(item).state for item in chain} == {"completed"}


@pytest.mark.parametrize("policy", ["wait", "fail"])
def test_a_needed_child_can_be_deleted_only_with_its_dependents(queue, driver, policy):
    child = add(queue)
    parent = add(QueueFactory(), children=[child], on_child_failure=policy)
    top = add(queue, children=[parent])
    with pytest.raises(WouldStrand) as refusal:
        cancel(child)
    assert refusal.value.item_ids == [parent.pk]
    assert sorted(guard.dependents(only(child), Change.CANCEL)) == [parent.pk, top.pk]
    assert guard.safe_part([child.pk, parent.pk], Change.CANCEL) == set()
    cancel(child, parent, top)
    with pytest.raises(FlowUnsafe):
        add(queue, children=[child])


def test_deleting_an_ignored_child_releases_its_parent(queue, driver):
    child = add(queue)
    parent = add(queue, children=[child], on_child_failure="ignore")
    cancel(child)
    assert fresh(parent).state == "ready"


def test_a_result_is_kept_until_the_parent_has_used_it(queue, driver):
    child = add(queue)
    parent = add(queue, children=[child], on_child_failure="ignore")
    driver.complete(driver.claim())
    for remove in (lambda: cancel(child), lambda: apply(edits.remove, child)):
        with pytest.raises(WouldStrand):
            remove()
    driver.complete_all()
    apply(edits.remove, child)
    assert (fresh(parent).state, only(child).exists()) == ("completed", False)


def test_a_child_cannot_run_again_once_its_parent_has_moved_on(queue, driver):
    child = add(queue)
    add(queue, children=[child], on_child_failure="ignore")
    driver.fail(driver.claim())
    with pytest.raises(WouldStrand):
        apply(edits.retry, child)


def test_a_failure_cannot_be_closed_while_something_waits_above_it(queue, driver):
    child = add(queue)
    parent = add(queue, children=[child], on_child_failure="fail")
    top = add(queue, children=[parent])
    driver.fail_all()
    for failed in (child, parent):
        with pytest.raises(WouldStrand) as refusal:
            apply(edits.close_review, failed)
        assert refusal.value.item_ids == [top.pk]


def test_a_batch_cannot_be_stopped_under_a_waiting_parent(queue, driver):
    group = add_group(queue, 2)
    add(QueueFactory(), children=[group.items.first()])
    driver.claim(1)
    with pytest.raises(WouldStrand), locked(queue) as ledger:
        groups.stop_unless_finished(ledger, group)


@pytest.mark.parametrize("moved", [0, 1])
def test_a_flow_survives_the_move_of_either_end(queue, driver, moved):
    child, target = add(queue), QueueFactory()
    flow = [child, add(QueueFactory(), children=[child])]
    with locked(flow[moved].queue_id, target) as ledger:
        moves.move_items(ledger, only(flow[moved]), target)
    driver.complete_all()
    assert [fresh(item).state for item in flow] == ["completed", "completed"]


def test_a_parent_is_refused_above_a_failure_that_can_never_be_retried(queue, driver):
    leaf = add(queue)
    middle = add(queue, children=[leaf], on_child_failure="fail")
    top = add(queue, children=[middle], on_child_failure="fail")
    driver.fail_all()
    cancel(add(queue, children=[top]))
    cancel(leaf)
    with pytest.raises(FlowUnsafe, match="never run again"):
        add(queue, children=[top])


def test_the_guard_judges_a_long_or_wide_failed_flow_in_a_few_statements(
    queue, driver, django_assert_max_num_queries
):
    chain = [add(queue)]
    for _ in range(40):
        chain.append(add(queue, children=chain[-1:], on_child_failure="fail"))
    add_many(queue, 40, child_ids=[chain[0].pk], on_child_failure="fail")
    driver.fail_all()
    waiting = add(queue, children=chain[-1:])
    with locked(queue) as ledger, django_assert_max_num_queries(15):
        assert guard.safe_part([item.pk for item in chain], Change.REMOVE) == set()
        assert edits.retryable(ledger, ledger.load(only(*chain[1:]))) == []
        assert guard.stranded(only(chain[0]), Change.GIVE_UP) == {waiting.pk}
