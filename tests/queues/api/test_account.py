from datetime import timedelta
from unittest.mock import ANY

import pytest
from django.test import Client
from django.utils import timezone

from queues.access.actor import Actor
from queues.models import User
from queues.models.token import ApiToken
from queues.operations import journal
from queues.reports import journal as report
from tests.factories import PASSWORD, FolderFactory, MembershipFactory, QueueFactory

NEW_PASSWORD = {"password": "another long one", "again": "another long one"}


def bearing(token):
    return Client(headers={"Authorization": f"Bearer {token}"})


def test_a_token_shows_its_last_use_expires_and_is_revoked(api_as):
    api = api_as("viewer")
    assert api.post("/tokens", {"expiresAt": "2001-01-01T00:00Z"}).status_code == 422
    made = api.post("/tokens", {"name": "script", "expiresAt": "2999-01-01T00:00Z"}).json()
    assert made["lastUsedAt"] is None
    assert bearing(made["token"]).get("/api/me").json()["username"] == api.user.username
    assert api.get("/tokens").json()["items"][0]["lastUsedAt"]
    assert made["token"] not in str(list(ApiToken.objects.values()))
    ApiToken.objects.filter(pk=made["id"]).update(expires_at=timezone.now())
    assert "expired" in bearing(made["token"]).get("/api/me").json()["message"]
    assert api_as("operator").delete(f"/tokens/{made['id']}").status_code == 404
    assert api_as("manager").delete(f"/tokens/{made['id']}").status_code == 403
    assert api.delete(f"/tokens/{made['id']}").status_code == 204
    assert "revoked" in bearing(made["token"]).get("/api/me").json()["message"]


def test_an_invitation_sets_a_password_once(api_as, client):
    link = (
        api_as("manager").post("/invitations", {"username": "Reviewer-A", "role": "reviewer"}).json()["link"]
    )
    assert client.post(link, {"password": "short", "again": "short"}).status_code == 422
    assert client.post(link, NEW_PASSWORD).url == "/login?as=Reviewer-A"
    assert client.post(link, NEW_PASSWORD).status_code == 404
    assert client.post("/login", {"login": "reviewer-a", **NEW_PASSWORD}).url == "/"


def test_a_link_ends_when_replaced_expired_or_the_user_gains_rights_elsewhere(api_as, member, client):
    manager, user = api_as("manager"), member("viewer")

    def new_link():
        link = manager.post(f"/users/{user}/password-link").json()["link"]
        assert client.get(link).status_code == 200
        return link

    replaced, expired = new_link(), new_link()
    assert client.get(replaced).status_code == 404
    User.objects.update(link_expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(expired).status_code == 404
    outgrown = new_link()
    MembershipFactory(user=user, role="viewer", folder=FolderFactory(path="Payroll"))
    assert client.post(outgrown, NEW_PASSWORD).status_code == 404


@pytest.mark.parametrize("rights", [("viewer", "Payroll"), ("viewer", "Finance"), ("admin",)])
def test_a_manager_cannot_take_over_an_account_with_rights_elsewhere(api_as, member, rights):
    manager = api_as("manager", "Finance/Payables")
    person, program = member(*rights), member(*rights, is_program=True)
    assert manager.post(f"/users/{person}/password-link").status_code == 404
    for user in (person, program):
        grant = {"username": user.username, "role": "viewer", "folder": "Finance/Payables"}
        assert manager.post("/members", grant).status_code == 201
        assert manager.post(f"/users/{user}/password-link").status_code == 403
        assert manager.post("/tokens", {"username": user.username}).status_code == 403
        assert manager.patch(f"/users/{user}", {"isActive": False}).status_code == 403


def test_a_manager_runs_programs_but_changes_no_password_address_or_rank(api_as, member):
    manager, person = api_as("manager"), member("viewer")
    made = manager.post("/invitations", {"username": "robot", "role": "performer", "isProgram": True})
    assert made.json()["link"] is None
    token = manager.post("/tokens", {"username": "robot"}).json()["token"]
    assert [role["role"] for role in bearing(token).get("/api/me").json()["roles"]] == ["performer"]
    elsewhere = {"username": "robot", "role": "viewer", "folder": "Payroll"}
    assert api_as("manager", "Payroll").post("/members", elsewhere).status_code == 409
    assert api_as("admin").patch("/users/robot", {"isSuperuser": True}).status_code == 409
    assert manager.post("/members", {"username": "robot", "role": "viewer"}).status_code == 201
    assert manager.post("/users/robot/password-link").status_code == 409
    assert manager.post("/tokens", {"username": person.username}).status_code == 403
    for change in ({"password": PASSWORD}, {"email": "a@example.com"}, {"isSuperuser": True}):
        for user in (person, manager.user):
            assert manager.patch(f"/users/{user}", change).status_code == 403
    assert manager.post("/users", {"username": "other"}).status_code == 403
    assert manager.post("/invitations", {"username": "ROBOT", "role": "viewer"}).status_code == 409


@pytest.mark.parametrize(("who", "status"), [(("operator",), 403), (("manager", "Payroll"), 404)])
def test_only_a_folders_managers_handle_its_members(api_as, member, who, status):
    api, user = api_as(*who), member("viewer")
    assert api.get("/members").json()["items"] == ([] if status == 403 else [ANY])
    assert api.get("/members?folder=Shared").status_code == status
    assert api.post("/members", {"username": api.user.username, "role": "manager"}).status_code == status
    assert api.post("/invitations", {"username": "new", "role": "viewer"}).status_code == status
    assert api.delete(f"/members?username={user}&role=viewer").status_code == status
    assert api.post("/folders", {"path": "Shared/Inner"}).status_code == 403


def test_a_folder_comes_with_its_ancestors_and_goes_only_when_empty(api_as):
    api = api_as("admin")
    inner = api.post("/folders", {"path": "/Finance/ Payables/"}).json()
    outer, _ = api.get("/folders").json()["items"]
    assert (outer["path"], inner["path"]) == ("Finance", "Finance/Payables")
    assert api.post("/folders", {"path": "Finance"}).status_code == 409
    assert api.post("/folders", {"path": "Finance//x"}).status_code == 422
    assert api.delete(f"/folders/{outer['id']}").status_code == 409
    assert api.delete(f"/folders/{inner['id']}").status_code == 204
    QueueFactory(folder=FolderFactory(path="Finance"))
    assert "has queues" in api.delete(f"/folders/{outer['id']}").json()["message"]


def test_the_journal_shows_only_what_the_reader_may_see_and_pages_through_it(api_as, queue, monkeypatch):
    hidden = QueueFactory(folder=FolderFactory(path="Payroll"))
    for number in range(5):
        for subject in (queue, hidden):
            journal.record(Actor.system(f"actor-{number}"), "queue.paused", subject)
    journal.record(Actor.system(), "user.created", "someone")
    api = api_as("viewer")

    def actors(query):
        page = api.get(f"/journal?{query}").json()
        rest = actors(f"{query}&cursor={page['next']}") if page["next"] else []
        return [entry["actor"][-1] for entry in page["items"]] + rest

    assert actors("limit=2") == actors("action=queue&folder=Shared&search=invoi") == list("43210")
    assert actors("actor=ACTOR-3") == ["3"]
    assert actors("action=item") == actors("until=2001-01-01") == []
    assert api.get(f"/journal?queue={hidden.code}").status_code == 404
    assert api_as("performer").get("/journal").json()["items"] == []
    assert len(api_as("admin").get("/journal").json()["items"]) == 11
    monkeypatch.setattr(report, "SPAN", 7)
    monkeypatch.setattr(report, "SEARCH_SECONDS", 0)
    first = api.get("/journal").json()
    assert len(first["items"]) == 3
    assert len(api.get(f"/journal?cursor={first['next']}").json()["items"]) == 2
