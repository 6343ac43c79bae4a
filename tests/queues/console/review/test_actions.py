import json
import re

import pytest

from tests.driver import add, add_many, fresh


@pytest.fixture
def client(client_as):
    return client_as("reviewer")


def act(client, name, *items, query="", **values):
    data = {"keys": [item.unique_key for item in items], **values}
    return client.post(f"/review/actions/{name}?{query}", data, headers={"HX-Request": "true"})


def correct(client, *items, **typed):
    """Opens the dialog, and sends what a browser would."""
    form = act(client, "correct", *items).context["form"]
    shown = {field.name: field.value() for field in form if field.value() is not None}
    sent = {name: re.sub(r"\r?\n", "\r\n", str(value)) for name, value in shown.items()}
    return lambda: act(client, "correct", *items, confirmed="on", **sent | typed)


def test_each_verdict_leads_to_the_next_item_and_the_last_to_the_inbox(queue, driver, client):
    oldest, middle, newest = add_many(queue, 3)
    driver.fail_all()
    assert client.get("/review/count").text == "3"
    assert client.get("/review/next?view=all").url == f"/items/{newest.key}?view=all"
    for name, item, following in (
        ("retry", middle, f"/items/{oldest.key}"),
        ("verify", oldest, f"/items/{newest.key}"),
        ("delete", newest, "/review"),
    ):
        reply = act(client, name, item, query="view=all", on_item="on", confirmed="on")
        assert reply["HX-Redirect"] == f"{following}?view=all"
    assert client.get("/review/count").text == ""
    assert "Nothing needs review" in client.get("/review").text


def test_nothing_runs_unconfirmed_or_without_the_role(queue, driver, client, client_as):
    items = add_many(queue, 2)
    driver.fail_all()
    assert "Delete 2 items" in act(client, "delete", *items).text
    assert act(client_as("viewer"), "delete", *items, confirmed="on").status_code == 403
    assert act(client_as("manager", "Other"), "correct", *items).status_code == 404
    assert fresh(queue).n_failed == 2


def test_a_correction_keeps_types_and_leaves_untouched_fields_alone(queue, driver, client):
    content = {"Code": "007", "Amount": 0, "Note": "a\r\nb\nc", "Lines": [1, {"a": None}], "Old": 1}
    item = add(queue, content)
    driver.fail_all()
    refused = correct(client, item, value1="ten")()
    assert (refused.status_code, 'value="ten"' in refused.text) == (422, True)
    correct(client, item, value0="008", value1="10.5", remove4="on", new_name="New", new_value="1")()
    del content["Old"]
    assert json.dumps(fresh(item).content) == json.dumps(
        content | {"Code": "008", "Amount": 10.5, "New": "1"}
    )
    assert fresh(item).attempt == 2


def test_a_correction_of_many_changes_only_the_fields_that_were_filled(queue, driver, client):
    items = [add(queue, {"Vendor": vendor, "Currency": ""}) for vendor in "AB"]
    driver.fail_all()
    correct(client, *items, value1="EUR")()
    assert [fresh(item).content for item in items] == [{"Vendor": v, "Currency": "EUR"} for v in "AB"]


def test_a_correction_does_not_overwrite_a_newer_edit(queue, driver, client, api_as):
    item = add(queue, {"Amount": 0})
    driver.fail_all()
    send = correct(client, item, value0="1234")
    api_as("operator").patch(f"/items/{item.key}", {"content": {"Amount": 7}})
    refused = send()
    assert (refused.status_code, "1234" in refused.text, fresh(item).content) == (409, True, {"Amount": 7})


def test_a_poll_leaves_the_message_of_an_action_for_the_next_page(queue, driver, client):
    item = add(queue, reference="INV-1")
    driver.fail_all()
    act(client, "take", item, confirmed="on")
    client.get("/review", headers={"HX-Request": "true"})
    assert "Took INV-1." in client.get("/review").text


def test_a_whole_cause_is_assigned_and_the_other_causes_are_left(queue, driver, client, client_as):
    items = add_many(queue, 3)
    first, *rest = driver.claim()
    driver.fail([first], "No amount")
    driver.fail(rest, "No vendor")
    path = f"/review/actions/assign/all?view=unassigned&cause={fresh(items[1]).cause}"
    assert client_as("viewer").post(path).status_code == 403
    client.post(f"{client.post(path).url}/confirm", {"total": 2, "reviewers": [client.user.username]})
    assert [fresh(item).reviewer for item in items] == [None, client.user, client.user]
