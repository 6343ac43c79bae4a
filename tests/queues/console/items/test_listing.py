import csv
import html
import io
import re
from datetime import timedelta

import pytest
from django.utils import timezone
from python_calamine import load_workbook

from queues.console.items import listing
from queues.models import Item
from queues.operations.bulk import actions, selection
from queues.upkeep import bulk_actions, duties
from tests.driver import add, add_many
from tests.factories import FolderFactory, QueueFactory


@pytest.fixture
def client(client_as, queue, driver):
    return client_as("operator")


def test_the_page_shows_only_the_folders_of_its_reader(client, client_as, queue):
    add(queue, reference="<b>ours")
    add(QueueFactory(name="Theirs", folder=FolderFactory(path="Other")), reference="theirs")
    page = client.get("/items").text
    assert ("&lt;b&gt;ours" in page, "theirs" in page.lower(), "all matches" in page) == (True, False, True)
    assert client.get("/items?queue=theirs").status_code == 404
    assert "all matches" not in client_as("viewer").get("/items").text


def test_the_dates_are_whole_days(client, queue):
    item, today = add(queue), timezone.localdate()
    assert client.get(f"/items?from={today}&to={today}").context["rows"] == [(item, "{}")]
    assert client.get(f"/items?to={today - timedelta(1)}").context["rows"] == []


@pytest.mark.parametrize(
    "query", ["from=soon", "to=9999-12-31", "state=x", "search=%00", "cause=1e99", "batch=1"]
)
def test_a_bad_filter_is_refused(client, query):
    assert client.get(f"/items?{query}").status_code == 422


def test_a_scan_shows_its_progress_and_resumes(client, queue, monkeypatch):
    monkeypatch.setattr(listing, "SCAN_SECONDS", 0)
    wanted = add(queue, {"Vendor": "Acme"})
    add(QueueFactory(name="Payroll", encrypted=True), {"Vendor": "Acme"})
    add_many(queue, 120)
    reply = client.get("/items?search=Vendor:Acme")
    assert "looked at 51 of 122 items" in reply.text
    assert "skips the content and errors of encrypted queues" in reply.text
    rows = []
    while onward := re.search(r'hx-get="(/items/scan[^"]+)"', reply.text):
        reply = client.get(html.unescape(onward[1]))
        rows += reply.context["rows"]
    assert rows == [(wanted, '{"Vendor":"Acme"}')]


def test_acting_on_all_touches_only_the_matches_and_keeps_the_filter(client, queue):
    matching = {add(queue, {"Vendor": "Acme"}) for _ in range(60)}
    add(queue, {"Vendor": "Globex"})
    query = client.get("/items?search=Vendor:Acme&state=waiting&priority=").context["query"]
    htmx = {"HX-Request": "true", "HX-Target": "dialog", "HX-Current-URL": f"http://testserver/items?{query}"}
    dialog = client.post("/items/bulk", {"kind": "delete", "filter": query}, headers=htmx)
    assert "60 items" in dialog.text
    add(queue, {"Vendor": "Acme"})
    path = f"{dialog.context['path']}/confirm"
    assert client.post(path, {"total": 61}, headers=htmx).status_code == 409
    assert client.post(path, {"total": 60}, headers=htmx)["HX-Redirect"] == f"/items?{query}"
    assert set(Item.objects.filter(state="canceled")) == matching


def test_a_bulk_delete_names_what_it_would_strand(client, queue):
    child = add(queue)
    add(queue, reference="the-parent", children=[child])
    body = {"kind": "delete", "keys": [child.key], "next": "//example.com"}
    assert "1 item" in client.post("/items/bulk", body, headers={"HX-Request": "true"}).text
    page = client.post("/items/bulk", body, follow=True)
    assert ("the-parent" in page.text, page.context["back"]) == (True, "/items")
    report = client.post(f"{page.context['path']}/confirm", {"total": 1}, follow=True)
    assert "1: Other items depend on them." in report.text
    path = client.post("/items/bulk", body, follow=True).context["path"]
    report = client.post(f"{path}/confirm", {"total": 1, "with_dependents": "on"}, follow=True)
    assert "Also deleted 1 that depended on them." in report.text


def test_a_long_action_shows_its_progress_to_its_owner_alone(client, client_as, queue, monkeypatch):
    monkeypatch.setattr(selection, "CHUNK", 2)
    monkeypatch.setattr(actions, "IN_REQUEST_SECONDS", 0)
    monkeypatch.setattr(duties, "start_soon", lambda work: None)
    add_many(queue, 5)
    page = client.post("/items/bulk", {"kind": "delete", "filter": ""}, follow=True)
    path = page.context["path"]
    assert "<strong>2</strong> so far" in page.text
    assert client.post(f"{path}/confirm", {"total": 2}).status_code == 409
    bulk_actions.advance_bulk_actions()
    client.post(f"{path}/confirm", {"total": 5})
    assert "Deleted 2 of 5 items" in client.get("/items").text
    assert client_as("operator").get(path).status_code == 404
    bulk_actions.advance_bulk_actions()
    assert "Deleted 5 of 5 items" in client.get("/items/bulk/running").text


def test_an_export_holds_every_match_as_text(client, api_as, queue):
    add_many(queue, 60, reference="=1+1")
    add(queue, priority=0)
    text = client.get("/items/export.csv?state=waiting").getvalue().decode("utf-8-sig")
    assert [row["Reference"] for row in csv.DictReader(io.StringIO(text))] == ["'=1+1"] * 60
    book = api_as("viewer").get("/items/export.xlsx?state=waiting").getvalue()
    rows = load_workbook(io.BytesIO(book)).get_sheet_by_name("Items", load_merged_cells=False).to_python()
    assert [row[1] for row in rows[1:]] == ["=1+1"] * 60
    assert api_as("manager", "Other").get("/items/export.csv").getvalue().count(b"\n") == 1
