import json
from datetime import UTC, datetime

import pytest

from queues.models import Item
from tests.driver import add, fresh

NEW = {"queue": "invoices", "content": '{"Amount": 1}', "priority": "High"}


@pytest.fixture
def client(client_as, member, queue, driver):
    return client_as(member("operator", time_zone="Asia/Tokyo"))


def test_the_form_adds_an_item_with_dates_in_the_users_zone(client):
    reply = client.post("/items/new", NEW | {"due_date": "2031-01-01T09:00"})
    item = Item.objects.get()
    assert reply.url == f"/items/{item.key}"
    assert (item.content, item.due_at) == ({"Amount": 1}, datetime(2031, 1, 1, tzinfo=UTC))


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "line 1"), ("[]", "dictionary"), ('{"a": NaN}', "NaN"), ('{"a": "\\ud800"}', "surrogate")],
)
def test_bad_content_is_refused_on_its_field(client, content, cause):
    reply = client.post("/items/new", NEW | {"content": content})
    assert cause in reply.context["form"].errors["content"][0]
    assert (reply.status_code, Item.objects.count()) == (422, 0)


def test_adding_many_leaves_only_the_refused_in_the_form(client):
    items = [{"content": {}}, {"content": {"a": "\ud800"}}]
    body = {"queue": "invoices", "items": json.dumps(items), "commit_type": "ProcessAllIndependently"}
    reply = client.post("/items/new/many", body)
    assert "Added 1 and refused 1." in reply.text
    assert json.loads(reply.context["form"]["items"].value()) == items[1:]


def test_a_stale_edit_keeps_what_was_typed_and_shows_the_newer_value(client, queue):
    due = datetime(2031, 1, 1, 0, 0, 0, 500, tzinfo=UTC)
    item = add(queue, due_at=due)
    path = f"/items/{item.key}/edit"
    form = {"version": 1, "content": "{}", "priority": "Normal", "due_date": "2031-01-01T09:00:00"}
    assert client.post(path, form | {"reference": "first"}).status_code == 302
    reply = client.post(path, form | {"reference": "second"})
    assert (reply.status_code, 'value="second"' in reply.text, "now “first”" in reply.text) == (
        409,
        True,
        True,
    )
    assert (fresh(item).reference, fresh(item).due_at) == ("first", due)


def test_a_delete_takes_only_the_dependents_that_were_shown(client, queue):
    child = add(queue)
    add(queue, children=[child])
    path = f"/items/{child.key}/delete"
    assert "Delete all 2 items" in client.get(path).text
    add(queue, children=[child])
    assert client.post(path, {"dependents": 1}).status_code == client.post(path).status_code == 409
    assert client.post(path, {"dependents": 2}).status_code == 302
    assert fresh(queue).n_canceled == 3


@pytest.mark.parametrize(("who", "status"), [(["reviewer"], 403), (["manager", "Other"], 404)])
def test_the_forms_need_the_role(client_as, queue, who, status):
    key, client = add(queue).key, client_as(*who)
    paths = ["new?queue=invoices", "new/many?queue=invoices", f"{key}/edit", f"{key}/delete"]
    replies = [send(f"/items/{path}") for path in paths for send in (client.get, client.post)]
    assert {reply.status_code for reply in replies} == {status}
