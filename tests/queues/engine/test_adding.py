import pytest

from queues import limits
from queues.engine import dedup, delays, edits, events, locked, moves
from queues.engine.add import CommitType, add_items
from queues.errors import Duplicate, Invalid
from queues.models import Event, Item
from queues.models.keys import format_key, parse_key
from tests.driver import add, fresh, new_item
from tests.factories import QueueFactory


def cancel(item):
    with locked(item.queue_id) as ledger:
        edits.cancel(ledger, Item.objects.filter(pk=item.pk))


@pytest.mark.parametrize("parts", [(1, 0, 0), (2**48 - 1, 2**48 - 1, 2**26 - 1), (77, 123456789, 20_000)])
def test_a_key_gives_back_what_it_was_made_of(parts):
    assert parse_key(format_key(*parts)) == parts


@pytest.mark.parametrize(
    ("commit", "added", "refused"),
    [
        ("AllOrNothing", [], [1, 3]),
        ("StopOnFirstFailure", [0], [1]),
        ("ProcessAllIndependently", [0, 2], [1, 3]),
    ],
)
def test_the_commit_type_decides_what_survives_a_refusal(driver, commit, added, refused):
    queue = QueueFactory(enforce_unique_reference=True)
    entries = [*(new_item(queue, reference=reference) for reference in "aab"), Invalid("No.")]
    with locked(queue) as ledger:
        result = add_items(ledger, queue, entries, CommitType(commit))
    assert ([*result[0]], [*result[1]], fresh(queue).n_items) == (added, refused, len(added))


def test_a_unique_reference_is_free_again_only_after_a_delete(driver):
    queue = QueueFactory(enforce_unique_reference=True)
    item = add(queue, reference="a")
    driver.complete_all()
    with pytest.raises(Duplicate):
        add(queue, reference="a")
    cancel(item)
    assert add(queue, reference="a").pk != item.pk


@pytest.mark.parametrize(
    "ending", ["complete", "business", "application", "timeout", "stalled", "delete", "dependency", "release"]
)
def test_a_deduplication_key_is_free_however_its_item_ends(driver, ending):
    queue = QueueFactory(max_stalls=0, max_retries=1, retry_delay_ms=0)
    children = [add(queue)] if ending == "dependency" else []
    item = add(queue, {"n": 1}, dedup_key="k", children=children, on_child_failure="fail")
    assert (add(queue, {"n": 2}, dedup_key="k").pk, fresh(item).content) == (item.pk, {"n": 1})
    if ending == "complete":
        driver.complete_all()
    elif ending == "delete":
        cancel(item)
    elif ending == "release":
        with locked(queue) as ledger:
            assert dedup.release_key(ledger, queue, "k") == 1
    else:
        driver.fail_all(kind="business" if ending == "dependency" else ending)
    assert add(queue, dedup_key="k").pk != item.pk


def test_a_cooldown_keeps_the_newest_content_and_restarts_the_timer(driver, advance):
    queue = QueueFactory(cooldown_ms=60_000)
    item = add(queue, {"n": 1}, dedup_key="k")
    advance(seconds=40)
    assert add(queue, {"n": 2}, dedup_key="k").pk == item.pk
    advance(seconds=40)
    assert driver.claim() == []
    advance(seconds=21)
    assert (len(driver.claim()), fresh(item).content) == (1, {"n": 2})


def test_one_follow_up_waits_behind_a_running_item_through_its_retries(driver, advance):
    queue = QueueFactory(cooldown_ms=1000, max_retries=1, retry_delay_ms=0)
    item = add(queue, dedup_key="k")
    advance(seconds=2)
    running = driver.claim()
    follow_up = add(queue, {"n": 2}, dedup_key="k")
    assert add(queue, {"n": 3}, dedup_key="k").pk == follow_up.pk != item.pk
    advance(seconds=2)
    with locked(queue) as ledger:
        assert delays.promote(ledger, ledger.queue(queue), None) == 0
    driver.fail(running, kind="application")
    running = driver.claim()
    assert [claim.item_id for claim in running] == [item.pk]
    driver.complete(running)
    assert ([claim.item_id for claim in driver.claim()], fresh(follow_up).content) == (
        [follow_up.pk],
        {"n": 3},
    )


def test_a_queue_keeps_a_bounded_number_of_events(queue, monkeypatch):
    monkeypatch.setattr(limits, "EVENTS", 5)
    monkeypatch.setattr(events, "SWEEP", 4)
    for _ in range(12):
        add(queue)
    assert list(Event.objects.order_by("number").values_list("number", flat=True)) == [8, 9, 10, 11, 12]
    with locked(queue) as ledger:
        assert events.trim(ledger.queue(queue), 2) == 3
    assert Event.objects.count() == 2


def test_a_deleted_follow_up_waits_for_nothing_and_can_be_moved(queue, driver):
    add(queue, dedup_key="k")
    driver.claim()
    follow_up, target = add(queue, dedup_key="k", cooldown_ms=1000), QueueFactory()
    cancel(follow_up)
    with locked(queue, target) as ledger:
        moves.move_items(ledger, Item.objects.filter(pk=follow_up.pk), target)
    assert fresh(target).n_canceled == 1
