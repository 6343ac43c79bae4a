import pytest

from queues.models import Item, JournalEntry, Membership
from queues.models.bulk_action import BulkAction, BulkChunk
from queues.operations.bulk import actions, running, selection
from queues.upkeep import bulk_actions, duties
from tests.driver import add, add_many, fresh
from tests.factories import FolderFactory, QueueFactory


@pytest.fixture
def api(api_as, queue, driver):
    return api_as("operator")


@pytest.fixture
def in_the_background(monkeypatch):
    """A request takes one step of two items, and the test runs the rest."""
    monkeypatch.setattr(selection, "CHUNK", 2)
    monkeypatch.setattr(actions, "IN_REQUEST_SECONDS", 0)
    monkeypatch.setattr(duties, "start_soon", lambda work: None)


def start(api, kind="delete", **body):
    return api.post("/bulk-actions", {"kind": kind, **body}).json()


def confirm(api, action, **body):
    return api.post(f"/bulk-actions/{action['id']}/confirm", {"total": action["total"], **body}).json()


def canceled():
    return set(Item.objects.filter(state="canceled"))


def test_only_the_items_that_matched_when_shown_are_touched(api, queue, driver):
    add(queue, {"Vendor": "Acme"}, priority=0)
    gone_on = driver.claim()
    matching, _ = add(queue, {"Vendor": "Acme"}), add(queue, {"Vendor": "Globex"})
    changed = add(queue, {"Vendor": "Acme"}, priority=0)
    add(QueueFactory(folder=FolderFactory(path="Other"), trigger=None), {"Vendor": "Acme"})
    action = start(api, filter={"search": "Vendor:Acme"})
    assert (action["status"], action["total"], action["leftOut"]) == (
        "unconfirmed",
        2,
        {"They are active": 1},
    )
    assert not canceled()

    driver.complete(gone_on + driver.claim(1))
    add(queue, {"Vendor": "Acme"})
    assert confirm(api, action, total=3)["code"] == "stale_version"
    ended = confirm(api, action)
    assert (ended["status"], ended["done"], ended["skippedKeys"]) == ("done", 1, [changed.key])
    assert canceled() == {matching}
    assert confirm(api, action) == ended


def test_a_needed_child_is_skipped_unless_its_dependents_go_too(api, queue):
    child, loose = add(queue), add(queue)
    parent = add(queue, children=[child])
    action = start(api, keys=[child.key, loose.key], confirmed=True)
    assert (action["skipped"], canceled()) == ({"Other items depend on them": 1}, {loose})
    start(api, keys=[child.key], parameters={"withDependents": True}, confirmed=True)
    assert canceled() == {loose, child, parent}


def test_a_priority_change_needs_its_priority(api, queue):
    item = add(queue)
    action = start(api, "priority", keys=[item.key])
    assert confirm(api, action)["code"] == "invalid"
    assert confirm(api, action, parameters={"priority": "High"})["done"] == 1
    assert fresh(queue).n_prioritized == 1
    assert b"High" not in bytes(BulkAction.objects.get().stored_parameters)


def test_upkeep_finishes_a_long_action_and_a_repeated_step_does_nothing(api, queue, in_the_background):
    add_many(queue, 7)
    action = start(api, filter={"queue": "invoices"}, confirmed=True)
    assert action["status"] == "selecting"
    outdated = BulkAction.objects.get()
    running.advance(fresh(outdated), 0)
    running.advance(outdated, 0)
    while bulk_actions.advance_bulk_actions():
        pass
    ended = api.get(f"/bulk-actions/{action['id']}").json()
    assert (ended["status"], ended["total"], ended["done"], len(canceled())) == ("done", 7, 7, 7)
    assert JournalEntry.objects.filter(action="item.deleted").count() == 7


def test_a_role_that_is_taken_away_stops_the_next_step(api, queue, in_the_background):
    action = start(api, keys=[item.key for item in add_many(queue, 5)], confirmed=True)
    Membership.objects.update(role="viewer")
    bulk_actions.advance_bulk_actions()
    ended = api.get(f"/bulk-actions/{action['id']}").json()
    assert (ended["done"], ended["skipped"]) == (2, {selection.NO_ROLE: 3})


def test_a_stopped_action_goes_no_further(api, queue, in_the_background):
    action = start(api, keys=[item.key for item in add_many(queue, 5)], confirmed=True)
    assert api.post(f"/bulk-actions/{action['id']}/stop").json()["status"] == "stopped"
    bulk_actions.advance_bulk_actions()
    assert (len(canceled()), BulkChunk.objects.count()) == (2, 0)


def test_a_reviewer_deletes_failed_items_only_and_others_nothing(api, api_as, queue, driver):
    failed = add(queue)
    driver.fail_all()
    waiting = add(queue)
    assert start(api_as("viewer"), filter={})["code"] == "forbidden"
    assert start(api_as("manager", "Other"), keys=[failed.key])["code"] == "not_found"
    reviewer = api_as("reviewer")
    assert start(reviewer, keys=[waiting.key])["code"] == "forbidden"
    action = start(reviewer, filter={})
    assert confirm(api, action)["code"] == "not_found"
    assert (confirm(reviewer, action)["done"], canceled()) == (1, {failed})


def test_a_blank_search_is_not_taken_for_every_item(api, queue):
    add(queue)
    assert start(api, filter={"search": ""}, confirmed=True)["code"] == "invalid"


def test_a_child_whose_parent_runs_is_skipped_and_the_rest_go(api, queue, driver):
    needed = add(queue)
    add(queue, children=[needed])
    driver.complete(driver.claim())
    driver.claim()
    child = add(queue)
    parent = add(queue, children=[child])
    action = start(api, keys=[needed.key, child.key], parameters={"withDependents": True}, confirmed=True)
    assert (action["status"], action["skippedKeys"], canceled()) == ("done", [needed.key], {child, parent})


def test_a_delete_takes_no_dependent_that_its_confirmation_did_not_show(api, queue):
    shown_child, other_child = add(queue), add(queue)
    shown = add(queue, children=[shown_child])
    action = start(api, keys=[shown_child.key, other_child.key])
    preview = f"/bulk-actions/{action['id']}/dependents"
    assert api.get(preview).json()["keys"] == [shown.key]
    add(queue, children=[other_child])
    assert api.get(preview).json()["keys"] == [shown.key]

    ended = confirm(api, action, parameters={"withDependents": True})
    assert canceled() == {shown_child, shown}
    assert (ended["done"], ended["dependentsDeleted"], ended["skippedKeys"]) == (1, 1, [other_child.key])


def test_a_delete_from_the_inbox_skips_what_was_verified_meanwhile(api, client_as, queue, driver):
    verified, still_open = add_many(queue, 2)
    driver.fail_all()
    reviewer = client_as("reviewer")
    dialog = reviewer.post("/review/actions/delete/all").url
    start(api, "verify", keys=[verified.key], confirmed=True)
    reviewer.post(f"{dialog}/confirm", {"total": 2})
    assert canceled() == {still_open}


def test_leaving_out_a_large_flow_under_a_hidden_parent_takes_no_query_for_each_item(
    api_as, queue, driver, django_assert_max_num_queries
):
    needed, free = add_many(queue, 200), add(queue)
    middle, free_parent = add(queue, children=needed), add(queue, children=[free])
    add(QueueFactory(folder__path="Legal"), children=[middle])
    keys, api = [item.key for item in [*needed, free]], api_as("operator")
    body = {"kind": "delete", "keys": keys, "parameters": {"withDependents": True}, "confirmed": True}
    with django_assert_max_num_queries(150):
        action = api.post("/bulk-actions", body).json()
    assert (action["status"], action["done"]) == ("done", 1)
    assert [fresh(item).state for item in (needed[0], middle, free_parent)] == [
        "ready",
        "blocked",
        "canceled",
    ]
