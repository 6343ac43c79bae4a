import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from batches.models import Batch, Upload
from batches.upkeep.uploads import discard_unused_uploads
from queues.models import Item
from queues.reports.spreadsheet import xlsx_chunks
from tests.batches.conftest import numbered, rows_of
from tests.driver import fresh
from tests.factories import TriggerFactory


@pytest.fixture
def client(client_as):
    return client_as("operator")


@pytest.fixture
def preview(client, queue):
    """Uploads a file and returns its preview page."""

    def preview(data, query=""):
        file = SimpleUploadedFile("rows.csv", data.encode() if isinstance(data, str) else data)
        return client.post(f"/batches/new{query}", {"queue": queue.code, "file": file}, follow=True)

    return preview


def start_from(client, page, **changes):
    values = {name: value for name, value in page.context["form"].values.items() if value is not None}
    return client.post(page.request["PATH_INFO"], values | changes)


def test_only_operators_are_offered_to_move_a_batch(client, client_as, preview, driver):
    address = start_from(client, preview("Ref\nA\n")).url

    assert f'href="{address}/move"' in client.get(address).text
    assert f"{address}/move" not in client_as("reviewer").get(address).text


def test_starting_an_upload_twice_makes_one_batch_and_a_repeat_is_pointed_out(client, preview, driver):
    page = preview("Ref,Name\nA,one\nB,two\n")
    first, second = start_from(client, page), start_from(client, page)

    assert first.url == second.url == Batch.objects.get().get_absolute_url()
    assert sorted(Item.objects.values_list("reference", flat=True)) == ["A", "B"]
    assert not Upload.objects.exists()
    assert "has been run before" in preview("Ref,Name\nA,one\nB,two\n").text


def test_a_refused_upload_keeps_its_preview_and_can_start_with_another_commit_type(client, preview, driver):
    page = preview(numbered(3) + "3,Row 3,extra\n")
    listed = client.get(f"{page.request['PATH_INFO']}/problems.csv?{page.context['reading']}")
    assert [row[0] for row in rows_of(listed)] == ["Line", "5"]

    refused = start_from(client, page)
    assert (refused.status_code, "1 row has a problem" in refused.text) == (422, True)
    started = start_from(client, page, commit_type="ProcessAllIndependently")
    assert "1 row with a problem was left out" in client.get(started.url).text


def test_the_layout_can_be_changed_and_a_mapping_never_outlives_its_headers(client, preview, driver):
    page = preview("Id;Note\n1;a\n2;b\n")
    changed = client.get(page.request["PATH_INFO"], page.context["form"].values | {"delimiter": "comma"})

    assert (changed.context["preview"].headers, changed.context["preview"].columns) == (["Id;Note"], {})
    swapped = client.get(page.request["PATH_INFO"], {"batch_size": 0}, headers={"HX-Request": "true"})
    assert "Rows per run:" in swapped.text
    assert "columns have changed" in start_from(client, page, delimiter="comma").text


def test_a_workbook_offers_its_sheets_and_a_broken_file_its_cause(preview):
    workbook = b"".join(xlsx_chunks(["Id"], [["007"]], title="March"))
    assert "March (detected)" in preview(workbook).text
    broken = preview('A,B\n1,"open\n')
    assert (broken.status_code, "Line 2" in broken.text) == (422, True)


def test_running_again_keeps_the_settings_and_points_out_changed_columns(
    client, preview, start, driver, server
):
    trigger = TriggerFactory(url="http://127.0.0.1:9/{Amount}")
    kept = {"triggerId": trigger.name, "columns": {"reference": "No"}, "onDoneWebhookUrl": server.url()}
    first = start("No,Amount\n1,2\n", **kept)
    page = preview("Total,No\n3,4\n", f"?again={first.rpartition('/')[2]}")

    assert "missing “Amount”; new “Total”" in page.text
    assert "needs the column “Amount”" in page.text
    start_from(client, page)
    again = Batch.objects.latest("id")
    assert (again.trigger, again.settings.on_done_webhook_url) == (trigger, server.url())
    assert again.group.items.get().reference == "4"


def test_an_upload_is_its_senders_alone_and_expires(client, client_as, preview, advance):
    path = preview(numbered(1)).request["PATH_INFO"]
    assert client_as("operator").get(path).status_code == 404

    advance(hours=25)
    discard_unused_uploads()
    assert "expired" in client.get(path).text


def test_viewers_see_a_batch_without_its_controls_and_strangers_not_at_all(client, client_as, start, driver):
    batch, viewer, stranger = start(name="March"), client_as("viewer"), client_as("manager", "Sales")

    assert "Pause" in client.get(batch).text
    assert ["March" in who.get("/batches").text for who in (viewer, stranger)] == [True, False]
    assert "/pause" not in viewer.get(batch).text
    for verb in ("pause", "stop", "delete", "corrections"):
        assert [who.post(f"{batch}/{verb}").status_code for who in (viewer, stranger)] == [403, 404]
    assert "cancels the 3 runs" in client.get(f"{batch}/stop").text
    assert "Deleted the batch “March”" in client.post(f"{batch}/delete", follow=True).text


def test_retrying_the_failed_rows_leaves_closed_reviews_alone(client, preview, driver):
    address = start_from(client, preview("Name\none\ntwo\n")).url
    driver.fail_all()
    abandoned, still_open = Item.objects.order_by("pk")
    client.post("/review/actions/abandon", {"keys": abandoned.unique_key, "confirmed": "on"})
    page = client.get(address).text
    assert "Abandoned line 2." in page

    query = unescape(re.search(r'name="filter" value="(.*?)"', page)[1])
    asking = client.post("/items/bulk", {"kind": "retry", "filter": query})
    client.post(f"{asking.url.partition('?')[0]}/confirm", {"total": 1})

    assert (fresh(abandoned).state, fresh(still_open).state) == ("failed", "ready")
    assert "Retry the failed rows" not in client.get(address).text


def test_a_batch_does_not_name_a_trigger_of_a_hidden_folder(client, client_as, preview, queue, driver):
    queue.trigger = TriggerFactory(name="Pay salaries", folder__path="Payroll")
    queue.save(update_fields=["trigger"])
    address = start_from(client, preview("Name\none\n")).url

    for path in (address, f"/items/{Item.objects.get().key}"):
        assert "Pay salaries" not in client.get(path).text
        assert "Pay salaries" in client_as("admin").get(path).text
