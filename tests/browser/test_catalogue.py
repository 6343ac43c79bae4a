import re

import pytest
from playwright.sync_api import expect

from tests.harness import wait_until
from tests.recording_server import RecordingServer


@pytest.fixture
def look(page, check_accessibility, screenshot):
    def look(name):
        check_accessibility(page)
        screenshot(page, name)
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 390, "height": 800})
        screenshot(page, f"{name}-narrow")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 1440, "height": 900})

    return look


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_manager_builds_an_http_trigger_tests_it_and_deletes_it(page, look):
    page.goto("/triggers/new")
    with RecordingServer() as server:
        page.get_by_label("Name", exact=True).fill("Post to the ledger")
        page.get_by_label("Method").select_option("PUT")
        page.get_by_label("URL").fill(server.url("/invoices/{Id}"))
        page.get_by_label("Secret headers").fill("Authorization: Bearer s3cret-key")
        page.get_by_label("JSON body").fill('{"amount": "{Amount|money}"}')
        page.get_by_label("Yes. The endpoint").check()
        press(page, "Create trigger")
        expect(page.get_by_text("must end in |text")).to_be_visible()
        look("trigger-refused")
        page.get_by_label("JSON body").fill('{"amount": "{Amount|number}"}')
        press(page, "Create trigger")
        page.get_by_label("An item's content").fill('{"Id": "7", "Amount": "12.50"}')
        press(page, "Send a test")
        expect(page.get_by_text("The item would complete.")).to_be_visible()

    [sent] = server.requests
    assert (sent.method, sent.path, sent.json) == ("PUT", "/invoices/7", {"amount": 12.5})
    assert "s3cret" not in page.content()
    look("trigger")
    page.goto("/triggers")
    look("triggers")
    page.get_by_role("link", name="Post to the ledger").click()
    press(page, "Delete…")
    press(page, "Delete trigger")
    expect(page.get_by_text("Deleted the trigger")).to_be_visible()


def test_a_scheduled_queue_holds_its_items_until_its_deletion_moves_them(page, stack, look):
    target = stack.api.post("/queues", {"name": "Day shift"})
    page.goto("/queues/new")
    page.get_by_label("Name", exact=True).fill("Night shift")
    page.get_by_label("Trigger", exact=True).select_option("echo")
    page.get_by_label("Nested in").select_option(target["id"])
    press(page, "Create queue")
    press(page, "Reveal")
    expect(page.locator("#secret")).to_contain_text(re.compile(r"whsec_[\w+/]{43}"))
    press(page, "Rotate…")
    press(page, "Rotate secret")
    expect(page.get_by_text("Rotated.")).to_be_visible()
    expect(page.locator("#secret")).to_contain_text(
        stack.api.get("/queues/night-shift/webhook-secret")["secret"]
    )
    look("queue")

    page.get_by_role("link", name="Schedule").click()
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    for box in page.get_by_role("group", name="Window 1").get_by_role("checkbox").all():
        box.check()
    page.get_by_label("Pause at").fill("09:00")
    page.get_by_label("Resume at").fill("09:00")
    press(page, "Save schedule")
    expect(page.get_by_text("Paused by its schedule")).to_be_visible()
    look("schedule")
    item = stack.api.post("/queues/night-shift/items", {"content": {}})
    page.goto("/queues")
    look("queues")

    page.goto("/queues/night-shift/delete")
    page.get_by_label("Move them to", exact=True).select_option(target["id"])
    look("delete-queue")
    assert stack.api.get(f"/items/{item['key']}")["state"] == "ready"
    press(page, "Delete queue")
    expect(page.get_by_text("Deleted the queue “Night shift”.")).to_be_visible()
    wait_until(lambda: stack.api.get("/queues/day-shift/counts")["completed"] == 1)
