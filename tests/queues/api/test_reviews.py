from collections import Counter

import pytest

from queues.models import Item, JournalEntry
from tests.driver import add, add_group, add_many, fresh
from tests.factories import FolderFactory, QueueFactory


@pytest.fixture
def item(queue, driver):
    added = add(queue, {"Vendor": "Acme", "Amount": 0, "Note": "late"}, reference="INV-1")
    driver.fail_all("No amount")
    return fresh(added)


@pytest.fixture
def first(api_as, member):
    return api_as(member("reviewer", username="reviewer-a"))


@pytest.fixture
def second(api_as, member):
    return api_as(member("reviewer", username="reviewer-b"))


def review(api, route, *items, **body):
    return api.post(f"/reviews/{route}", {"uniqueKeys": [item.unique_key for item in items], **body})


def counts(api):
    return api.get("/reviews/counts").json()


def test_an_item_goes_from_unassigned_through_review_to_verified(item, first, second):
    assert counts(first) == {"unassigned": 1, "mine": 0, "all": 1}
    assert review(second, "reviewer", item, reviewer="reviewer-a").json() == {"count": 1}
    assert counts(first) == {"unassigned": 0, "mine": 1, "all": 1}
    assert second.get("/reviews?view=mine").json()["items"] == []
    assert first.get("/reviews?view=mine").json()["items"][0]["reviewStatus"] == "InReview"
    review(first, "status", item, status="Verified")
    assert counts(first)["all"] == 0
    review(first, "reviewer", item, reviewer=None)
    assert (fresh(item).state, fresh(item).review_status, fresh(item).reviewer) == (
        "failed",
        "Verified",
        None,
    )
    review(second, "status", item, status="InReview")
    assert counts(second)["mine"] == 1
    review(second, "status", item, status="None")
    assert counts(second)["unassigned"] == 1


def test_an_item_that_fails_again_returns_to_its_reviewer(item, first, driver):
    review(first, "take", item)
    review(first, "status", item, status="Retried")
    assert (fresh(item).state, fresh(item).review_status, counts(first)["all"]) == ("ready", "Retried", 0)
    driver.fail_all()
    assert counts(first) == {"unassigned": 0, "mine": 1, "all": 1}


@pytest.mark.parametrize("fails_again", [False, True])
def test_the_second_of_two_reviewers_is_told_who_was_first(item, first, second, driver, fails_again):
    assert review(first, "status", item, status="Retried").status_code == 200
    if fails_again:
        driver.fail_all()
    late = review(second, "status", item, status="Retried")
    assert (late.status_code, late.json()["message"]) == (409, "reviewer-a was first, and retried INV-1.")
    assert fresh(item).attempt == 2


@pytest.mark.parametrize(
    ("route", "state", "done"), [("abandon", "failed", "abandoned"), ("delete", "canceled", "deleted")]
)
def test_one_item_that_has_moved_on_refuses_the_whole_verdict(
    item, queue, first, second, driver, route, state, done
):
    other = add(queue)
    driver.fail_all()
    review(first, route, item)
    late = review(second, "status", other, item, status="Retried")
    assert late.json()["message"] == f"reviewer-a was first, and {done} INV-1."
    assert (fresh(item).state, fresh(other).attempt, counts(first)["all"]) == (state, 1, 1)


def test_a_verdict_must_name_an_attempt(item, first):
    assert first.post("/reviews/status", {"uniqueKeys": [item.key], "status": "Retried"}).status_code == 422


def test_only_eligible_reviewers_are_listed_and_assigned(item, queue, first, member):
    member("viewer", username="viewer")
    member("reviewer", username="former", is_active=False)
    member("reviewer", "Shared/Inner", username="below")
    member("operator", "Finance", username="above")
    for name in ("viewer", "former", "below", "above", "nobody"):
        assert review(first, "reviewer", item, reviewer=name).status_code == 422
    queue.shared_with.add(FolderFactory(path="Finance/Payables"))
    assert review(first, "reviewer", item, reviewer="above").status_code == 200
    for query, names in (("folder=Shared", ["reviewer-a"]), ("queue=invoices", ["above", "reviewer-a"])):
        assert [one["username"] for one in first.get(f"/reviews/reviewers?{query}").json()["items"]] == names


@pytest.mark.parametrize(
    ("role", "folder", "status"),
    [("viewer", "Shared", 403), ("performer", "Shared", 403), ("manager", "Other", 404)],
)
def test_others_may_not_review(item, api_as, role, folder, status):
    api = api_as(role, folder)
    bodies = {"status": {"status": "Retried"}, "reviewer": {"reviewer": None}, "correct": {"set": {"a": 1}}}
    for route in ("status", "reviewer", "correct", "take", "abandon", "delete"):
        assert review(api, route, item, **bodies.get(route, {})).status_code == status
    assert counts(api)["all"] == len(api.get("/reviews/causes").json()["items"]) == (role == "viewer")


def test_a_correction_is_retried_and_kept_in_the_history(item, first):
    assert review(first, "correct", item, set={"Amount": 5}, version=9).json()["code"] == "stale_version"
    assert review(first, "correct", item, set={"Amount": "x" * (2**20 - 20)}).status_code == 413
    review(first, "correct", item, set={"Amount": False}, remove=["Note"], version=item.version)
    assert fresh(item).content == {"Vendor": "Acme", "Amount": False}
    new, old = first.get(f"/items/{item.unique_key}/history").json()["items"]
    assert (new["state"], old["state"], old["error"]["message"]) == ("ready", "retried", "No amount")
    assert [action["action"] for action in old["actions"]] == ["item.corrected", "item.retried"]
    assert old["actions"][0]["details"] == {
        "before": {"content": {"Amount": 0, "Note": "late"}},
        "after": {"content": {"Amount": False}},
    }


def test_a_verdict_may_not_strand_a_parent(item, queue, first):
    parent = add(queue, children=[item], on_child_failure="wait")
    for refused in (
        review(first, "abandon", item),
        review(first, "delete", item),
        review(first, "status", item, status="Verified"),
    ):
        assert (refused.json()["code"], refused.json()["details"]["items"]) == ("flow_unsafe", [parent.key])


def test_failures_are_grouped_by_cause_with_their_numbers_folded(queue, driver, first):
    add_many(queue, 5)
    add(QueueFactory(encrypted=True))
    for number, claim in enumerate(driver.claim()):
        driver.fail([claim], f"Vendor V-{number} is unknown" if number else "Timed out after 30 s")
    causes = first.get("/reviews/causes").json()["items"]
    assert [(c["message"], c["count"]) for c in causes] == [
        ("Vendor … is unknown", 5),
        ("Timed out after … s", 1),
    ]
    assert len(first.get(f"/reviews?cause={causes[0]['cause']}").json()["items"]) == 5


def bulk(api, kind, **parameters):
    body = {"kind": kind, "filter": {"state": "failed"}, "parameters": parameters, "confirmed": True}
    return api.post("/bulk-actions", body).json()


def test_items_are_spread_evenly_whether_named_or_matched(queue, driver, first, second):
    items = add_many(queue, 3) + add_many(QueueFactory(), 3)
    driver.fail_all()
    both = ["reviewer-a", "reviewer-b"]
    for deal in (
        lambda: review(first, "spread", *items, reviewers=both),
        lambda: bulk(first, "assign", reviewers=both),
    ):
        deal()
        assert Counter(Item.objects.values_list("reviewer__username", flat=True)) == dict.fromkeys(both, 3)
        bulk(first, "unassign")
        assert counts(first)["unassigned"] == 6
    assert bulk(first, "assign", reviewers=["nobody"])["code"] == "invalid"
    bulk(second, "take")
    assert counts(second)["mine"] == 6


def test_every_match_is_corrected_but_for_closed_reviews(queue, driver, first):
    closed, *others = add_group(queue, 4).items.order_by("id")
    driver.fail_all()
    review(first, "status", closed, status="Verified")
    assert bulk(first, "correct", set={"Currency": "EUR"}, onlyOpen=True)["done"] == 3
    assert [fresh(item).content for item in others] == [{"number": n, "Currency": "EUR"} for n in (1, 2, 3)]
    assert JournalEntry.objects.filter(action="item.corrected").count() == 3
    assert bulk(first, "verify")["done"] == 0
    assert bulk(first, "retry")["done"] == 1
    driver.fail_all()
    assert bulk(first, "abandon")["done"] == 4
    assert counts(first)["all"] == 0
