from uuid import uuid4

import pytest
from playwright.sync_api import expect


@pytest.fixture
def code(stack):
    """A queue with no trigger, so that its items stay where the test puts them."""
    return stack.api.post("/queues", {"name": f"Invoices {uuid4().hex[:4]}"})["code"]


def add_invoices(stack, code, count):
    vendors, priorities = ["Acme", "Globex", "Initech"], ["Normal", "Normal", "Normal", "High", "Low"]
    items = [
        {"content": {"Vendor": vendors[n % 3]}, "reference": f"INV-{n:05}", "priority": priorities[n % 5]}
        for n in range(count)
    ]
    return stack.api.post(f"/queues/{code}/items/bulk", {"items": items})["keys"]


def test_an_operator_adds_finds_and_changes_items(page, stack, code, check_accessibility, screenshot):
    page.goto(f"/items?queue={code}")
    expect(page.get_by_text("No items yet")).to_be_visible()
    screenshot(page, "items-empty")
    page.get_by_role("link", name="Add item").first.click()
    page.get_by_label("Content").fill('{"Vendor": ')
    page.get_by_role("button", name="Add item").click()
    expect(page.get_by_text("This is not valid JSON")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "items-new")
    page.get_by_label("Content").fill('{"Vendor": "Umbrella"}')
    page.get_by_label("Reference").fill("INV-BY-HAND")
    page.get_by_role("button", name="Add, then another").click()
    expect(page.get_by_text("Added INV-BY-HAND.")).to_be_visible()

    add_invoices(stack, code, 15)
    for item in stack.api.post(f"/queues/{code}/claim", {"count": 4})["items"][:3]:
        failure = {"kind": "business", "message": f"{item['reference']} has no purchase order"}
        stack.api.post(f"/attempts/{item['uniqueKey']}/fail", failure)
    page.goto(f"/items?queue={code}")
    page.get_by_label("Select INV-00001").check()
    page.get_by_label("Select INV-00002").check()
    check_accessibility(page)
    screenshot(page, "items")
    page.get_by_role("button", name="Change priority").click()
    expect(page.locator("#dialog")).to_contain_text("2 items")
    check_accessibility(page)
    screenshot(page, "items-priority")
    page.get_by_role("button", name="Change priority (2)").click()
    expect(page.get_by_text("Changed the priority of 2 items.")).to_be_visible()

    page.get_by_label("State").select_option("prioritized")
    expect(page.locator("#item-rows tr")).to_have_count(2)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 800})
    screenshot(page, "items-narrow")

    child = stack.api.get(f"/queues/{code}/items", reference="INV-00001")["items"][0]["key"]
    stack.api.post(f"/queues/{code}/items", {"content": {}, "reference": "Payment run", "dependsOn": [child]})
    page.goto(f"/items/{child}/delete")
    check_accessibility(page)
    screenshot(page, "items-delete")
    page.get_by_role("button", name="Delete all 2 items").click()
    expect(page.get_by_text("Deleted INV-00001.")).to_be_visible()


def test_a_paused_scan_resumes_and_every_match_is_deleted(page, stack, code, screenshot):
    add_invoices(stack, code, 9000)

    page.goto(f"/items?queue={code}&search=Vendor:Acme&paused")
    expect(page.get_by_text("Paused: looked at 51 of 9,000 items, and found 17.")).to_be_visible()
    screenshot(page, "items-scan")
    page.get_by_label("Pause", exact=True).uncheck()
    expect(page.locator("#item-rows tr")).to_have_count(50)
    expect(page.get_by_role("link", name="Next page")).to_be_visible()

    page.get_by_label("Action on all matches").select_option("delete")
    page.get_by_role("button", name="Apply to all matches").click()
    expect(page.locator("#dialog")).to_contain_text("3,000 items")
    screenshot(page, "items-confirm")
    page.get_by_role("button", name="Delete (3,000)").click()
    expect(page.get_by_text("Deleted 3,000").first).to_be_visible()
    expect(page.get_by_label("Search items")).to_have_value("Vendor:Acme")
    assert stack.api.get(f"/queues/{code}/items", state="canceled", limit=1)["total"] == 3000
