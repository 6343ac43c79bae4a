import gzip
import json

from playwright.sync_api import expect

from tests.harness import wait_until

LIMIT_THE_DLQ = "from queues.models import Queue; Queue.objects.filter(code='{}').update(dlq_max_entries=0)"


def test_an_archive_is_listed_downloaded_and_deleted(stack, page, check_accessibility, screenshot):
    api = stack.api
    code = api.post("/queues", {"name": "Old invoices", "triggerId": "reject", "encrypted": True})["code"]
    page.goto(f"/archives?queue={code}")
    expect(page.get_by_text("No archives yet")).to_be_visible()
    screenshot(page, "archives-empty")

    keys = [api.post(f"/queues/{code}/items", {"content": {"number": n}})["key"] for n in range(3)]
    api.post(f"/queues/{code}/items", {"content": {}, "dependsOn": keys[:1]})
    wait_until(lambda: api.get(f"/queues/{code}/counts")["failed"] == 3)
    stack.run("shell", "-c", LIMIT_THE_DLQ.format(code))
    wait_until(lambda: any(each["skipped"] for each in api.get(f"/queues/{code}/retention-passes")["items"]))
    page.reload()
    expect(page.get_by_text("skipped 1 (needed by a flow)")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "archives")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all").click()
    lines = gzip.decompress(download.value.path().read_bytes()).splitlines()
    assert [json.loads(line)["key"] for line in lines] == keys[1:]

    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    screenshot(page, "archives-narrow")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("the only copy of 2 items")
    page.get_by_role("button", name="Delete archive").click()
    expect(page.get_by_text("No archives yet")).to_be_visible()
