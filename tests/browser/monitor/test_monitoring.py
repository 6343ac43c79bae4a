import pytest
from playwright.sync_api import expect

from tests.harness import wait_until
from tests.recording_server import RecordingServer


@pytest.fixture
def refusing_url():
    with RecordingServer() as receiver:
        receiver.reply("/alerts", status=503)
        yield receiver.url("/alerts")


def test_an_operator_follows_the_demo_from_trouble_to_an_alert_cleared(
    make_stack, refusing_url, sign_in, check_accessibility, screenshot
):
    def look(name):
        check_accessibility(page)
        screenshot(page, name)

    def refund_alerts():
        return [each["status"] for each in stack.api.get("/alerts", queue="refunds")["items"]]

    # The Overview of an unused install needs an install of its own.
    stack = make_stack("embedded")
    stack.serve()
    page = sign_in(stack)
    expect(page.get_by_role("button", name="Run the sample batch")).to_be_visible()
    expect(page.locator("#no-worker, #no-upkeep")).to_have_count(0)
    look("overview-unused")

    page.get_by_role("button", name="Run the sample batch").click()
    page.wait_for_url("**/batches/*")

    stack.run("demo")
    stack.api.put("/queues/paper-invoices/alert-rules/ready", {"threshold": 1, "webhookUrl": refusing_url})
    page.goto("/")
    wait_until(lambda: stack.api.get("/queues/supplier-invoices/stats")["total"] == 805)
    alert = page.locator("#trouble").get_by_role("link", name="Alert: Ready items")
    expect(alert).to_contain_text("Paper invoices")
    overdue = page.locator("#trouble").get_by_role("link", name="Overdue")
    expect(overdue).to_contain_text("Refunds")
    wait_until(lambda: refund_alerts() == ["firing"])
    undelivered = page.locator("#trouble").get_by_role("link", name="Undelivered")
    expect(undelivered).to_be_visible()
    look("overview")
    for href in page.locator("#trouble a, #totals a").evaluate_all("links => links.map((a) => a.href)"):
        assert page.request.get(href).ok, href
    assert stack.api.get("/queues/month-end-close/counts")["waitingChildren"] == 2

    page.get_by_role("link", name="Stats of Supplier invoices").click()
    expect(page.locator(".stat", has_text="Business failures")).to_contain_text("66")
    look("stats")
    page.goto("/webhooks")
    expect(page.get_by_role("link", name="alert.fired")).to_be_visible()
    look("webhooks")
    page.goto("/workers")
    expect(page.locator("tr[id^=worker-]").first).to_be_visible()
    look("workers")

    page.goto("/alerts?queue=refunds")
    look("alerts")
    page.get_by_role("link", name="Edit Overdue items").click()
    page.get_by_label("Send an email to").fill("nobody")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("“nobody” is not an email address")).to_be_visible()
    look("alert-rule")

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/")
    page.get_by_role("checkbox", name="Refunds").check()
    look("overview-narrow")
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Resumed 1 queue.")).to_be_visible()
    expect(overdue).to_have_count(0)
    wait_until(lambda: refund_alerts() == ["cleared"])
