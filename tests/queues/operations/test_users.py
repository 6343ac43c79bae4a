import pytest

from queues.access.actor import Actor
from queues.engine import edits, locked
from queues.errors import WrongState
from queues.inputs.people import Grant, UserChanges
from queues.models import Item, JournalEntry
from queues.operations import members, orphaned_reviews, users
from queues.upkeep.orphaned_reviews import free_orphaned_reviews
from tests.driver import add_many


@pytest.fixture
def reviewers(driver, queue, member, monkeypatch):
    """Two, with five failed items each."""
    monkeypatch.setattr(orphaned_reviews, "STEP", 2)
    pair = [member("reviewer"), member("reviewer")]
    add_many(queue, 10)
    driver.fail_all()
    with locked(queue) as ledger:
        edits.assign(ledger, ledger.load(Item.objects.all()), [user.pk for user in pair])
    return pair


def held_by(*reviewers):
    return [Item.objects.filter(reviewer=user).count() for user in reviewers]


def test_deactivating_in_admin_ends_access_for_good_and_frees_reviews(
    reviewers, api_as, client_as, django_capture_on_commit_callbacks
):
    leaver = reviewers[0]
    api, browser, admin = api_as(leaver), client_as(leaver), client_as("admin")
    with django_capture_on_commit_callbacks(execute=True):
        assert admin.post(f"/admin/queues/user/{leaver.pk}/change/", {}).status_code == 302
    assert held_by(*reviewers, None) == [0, 5, 5]
    assert JournalEntry.objects.get(action="user.deactivated").actor == admin.user.username
    users.update_user(Actor.system(), leaver.username, UserChanges(is_active=True))
    assert api.get("/me").status_code == 401
    assert browser.get("/settings").status_code == 302


def test_upkeep_frees_the_reviews_of_someone_who_lost_the_role(reviewers):
    members.revoke_role(Actor.system(), Grant(username=reviewers[0].username, role="reviewer"))
    assert not orphaned_reviews.free(seconds=0)
    assert held_by(*reviewers) == [3, 5]
    assert free_orphaned_reviews() is False
    assert held_by(*reviewers) == [0, 5]


@pytest.mark.parametrize("change", [{"is_active": False}, {"is_superuser": False}])
def test_the_last_administrator_stays(member, change):
    with pytest.raises(WrongState, match="last administrator"):
        users.update_user(Actor.system(), member("admin").username, UserChanges(**change))
