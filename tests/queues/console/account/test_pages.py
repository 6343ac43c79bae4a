import pytest

from queues.access.actor import Actor
from queues.operations import journal


def test_preferences_apply_to_the_next_page_and_the_refresh_has_a_floor(client_as):
    client = client_as("viewer")
    chosen = {"refresh_ms": 499, "theme": "dark", "time_zone": "Asia/Tokyo"}
    assert client.post("/settings", chosen).status_code == 422
    page = client.post("/settings", {**chosen, "refresh_ms": 500}, follow=True).text
    assert 'data-theme="dark" data-refresh="500"' in page
    assert "+09:00" in page


@pytest.mark.parametrize("page", ["", "/add", "/invite", "/program", "/remove"])
def test_member_pages_are_for_the_folders_managers(client_as, page):
    for who, status in ((("operator",), 403), (("manager", "Payroll"), 404)):
        values = {"username": "new", "role": "manager"}
        assert client_as(*who).post(f"/settings/members{page}?folder=Shared", values).status_code == status


def test_the_journal_shows_before_and_after_as_text(client_as, queue):
    change = journal.changes(
        {"content": {"Vendor": "<b>", "Same": 1}}, {"content": {"Vendor": "A", "Same": 1}}
    )
    journal.record(Actor.system(), "item.edited", queue, **change)
    client = client_as("viewer")
    page = client.get("/journal?since=2001-01-01&until=2999-01-01").text
    assert "<del>&lt;b&gt;</del> → <ins>A</ins>" in page
    assert "Same" not in page
    assert "Nothing has happened" in client_as("viewer", "Payroll").get("/journal").text
    for query in ("until=9999-12-31", "since=0001-01-01", "cursor=x", "since=soon"):
        assert client.get(f"/journal?{query}").status_code == 422
