from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queues.engine import edits, groups, locked, steps
from queues.inputs.item_filter import ItemQuery
from queues.models import Item
from queues.models.fields import NEVER
from queues.operations.control import pause_queue
from queues.reports import item_ranges
from queues.reports.counts import CARDS, card_counts
from queues.reports.items import list_items
from tests.driver import add, add_group, add_many, fresh
from tests.factories import QueueFactory


@pytest.fixture
def actor(actor_as, driver):
    return actor_as("operator")


def every(actor, **query):
    rows, cursor = [], None
    while True:
        page = list_items(actor, ItemQuery(**query, limit=2, cursor=cursor), seconds=0)
        rows += page.rows
        if not (cursor := page.next):
            assert page.matches.count in (None, len(rows))
            return rows


@pytest.mark.parametrize("paused", [False, True])
def test_each_cards_list_equals_its_count(actor, queue, driver, paused):
    add_many(queue, 6)
    claims = driver.claim()
    driver.complete(claims[:1])
    driver.fail(claims[1:3])
    add_many(queue, 2, priority=0)
    add(queue, children=add_many(queue, 3))
    add(queue, defer_at=NEVER.replace(year=3000))
    group = add_group(queue, 3)
    with locked(queue) as ledger:
        groups.pause(ledger, group)
    steps.bring_up_to_date(fresh(group))
    add_many(QueueFactory(), 2)
    if paused:
        pause_queue(actor, queue.code)
    for card, count in card_counts(fresh(queue)).model_dump().items():
        assert len(every(actor, queue=queue.code, state=card)) == count
        assert every(actor, state=card) == list(Item.objects.filter(CARDS[card]).order_by("-id"))
    assert len(every(actor, batch_id=group.uuid, state="paused")) == 3
    assert len(every(actor, priority="High")) == 2


def test_pages_merge_queues_and_states_newest_first(actor, queue, driver):
    queues = [queue, QueueFactory(), QueueFactory()]
    items = [add(queues[number % 3]) for number in range(9)][::-1]
    driver.fail(driver.claim(4))
    assert every(actor, state=["ready", "failed"]) == items
    assert list_items(actor, ItemQuery(offset=5, limit=3)).rows == items[5:8]


def test_failures_are_found_by_kind_cause_and_review(actor, queue, driver):
    business, timeout = add_many(queue, 2)
    first, second = driver.claim()
    driver.fail([first], "No amount")
    driver.fail([second], "Too slow", "timeout")
    with locked(queue) as ledger:
        edits.assign(ledger, ledger.load(edits.selection_of([timeout])), [actor.user.pk])
    add(queue)
    for query in ({"failure_kind": "business"}, {"cause": fresh(business).cause}, {"review_status": "None"}):
        assert every(actor, **query) == [business]
    for query in ({"reviewer": "me"}, {"reviewer": actor.name}, {"review_status": "InReview"}):
        assert every(actor, **query) == [timeout]
    assert every(actor, state="failed", reviewer="none") == [business]
    assert every(actor, search="too SLOW") == [timeout]
    assert every(actor, reviewer="unknown") == []


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("vendor:acme", ["rows", "ltd", "plain"]),
        ('Vendor:"Acme"', ["rows", "plain"]),
        ("Amount:1500", ["plain"]),
        ("acme", ["acme-sealed", "rows", "note", "ltd", "plain"]),
        ("MÜLLER", ["note"]),
        ('"b\\', ["note"]),
        ("12:30", ["note"]),
        ("Vendor", []),
        ("%", []),
    ],
)
def test_a_search_reads_values_and_references(actor, queue, search, found):
    add(queue, {"Vendor": "Acme", "Amount": 1500}, reference="plain")
    add(queue, {"Vendor": "Acme Ltd"}, reference="ltd")
    add(queue, {"Vendor": 'Müller "b\\', "Note": "Acme at 12:30"}, reference="note")
    add(queue, {"rows": [{"Vendor": "Acme"}]}, reference="rows")
    add(QueueFactory(encrypted=True), {"Vendor": "Acme"}, reference="acme-sealed")
    assert [item.reference for item in every(actor, search=search)] == found


def test_a_key_finds_its_item_alone(actor, queue):
    item, _ = add_many(queue, 2)
    assert every(actor, search=f" {item.unique_key} ") == [item]
    assert every(actor, search="00000000-0000" + item.key[13:]) == []


@pytest.mark.parametrize(
    ("query", "index"),
    [
        ({"state": "failed"}, "item_by_state"),
        ({"state": "prioritized"}, "item_prioritized"),
        ({"failure_kind": "business"}, "item_by_cause"),
        ({"review_status": "None"}, "item_by_review"),
    ],
)
def test_rare_matches_come_from_an_index(actor, queue, driver, query, index):
    add_many(queue, 3)
    driver.fail_all()
    add_many(queue, 3, priority=0)
    add_many(queue, 3000)
    with CaptureQueriesContext(connection) as queries:
        page = list_items(actor, ItemQuery(**query))
    assert (len(page.rows), page.examined) == (3, 3)
    ranged = [one["sql"] for one in queries if "DESC LIMIT" in one["sql"]]
    assert ranged
    with connection.cursor() as cursor:
        for statement in ranged:
            cursor.execute(f"{connection.ops.explain_query_prefix()} {statement}")
            assert index in str(cursor.fetchall())


def test_a_date_filter_passes_over_other_days_unread(actor, queue, advance, monkeypatch):
    monkeypatch.setattr(item_ranges, "CLOSE_ENOUGH", 2)
    add_many(queue, 200)
    advance(days=1)
    wanted = add_many(queue, 3)
    advance(days=1)
    add_many(queue, 200)
    day = wanted[0].created_at
    page = list_items(actor, ItemQuery(created_from=day, created_before=day + timedelta(hours=12)))
    assert (page.rows, page.examined < 10) == (wanted[::-1], True)


def test_only_unfinished_items_are_overdue(actor, queue, driver):
    past = NEVER.replace(year=2000)
    add(queue, due_at=past)
    driver.complete_all()
    late, _, _ = add(queue, due_at=past), add(queue, due_at=past.replace(year=3000)), add(queue)
    assert every(actor, overdue=True) == [late]
