import re
import threading
from uuid import uuid4

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.harness import wait_until
from tests.recording_server import RecordingServer, Reply


@pytest.fixture
def server():
    with RecordingServer() as server:
        yield server


def make_queue(stack, limit, **trigger):
    name = f"Invoices {uuid4().hex[:4]}"
    trigger = stack.api.post("/triggers", {"name": f"Post {name}", **trigger})
    return stack.api.post("/queues", {"name": name, "concurrencyLimit": limit, "triggerId": trigger["id"]})[
        "code"
    ]


def send_file(page, data, button="Preview"):
    page.get_by_label("CSV, TSV or XLSX file").set_input_files(
        {"name": "march.csv", "mimeType": "text/csv", "buffer": data}
    )
    page.get_by_role("button", name=button).click()


def test_a_file_runs_within_the_limit_through_a_pause_and_is_reported_once(
    stack, page, server, screenshot, check_accessibility
):
    queue = make_queue(stack, 5, url=server.url("/rows"))
    rows = [f"{number:04};Köln;{number % 9},50" for number in range(200)]
    page.goto(f"/batches/new?queue={queue}")
    check_accessibility(page)
    screenshot(page, "batch-new")
    send_file(page, "\r\n".join(["Id;Ort;Betrag", *rows]).encode("cp1252"))
    expect(page.get_by_role("heading", name="200 rows, 3 columns")).to_be_visible()
    page.get_by_label("Webhook URL").fill(server.url("/done"))
    paused = threading.Event()
    server.reply("/rows", json={"ok": True}, until=paused)
    page.get_by_role("button", name="Start batch").dblclick()

    server.wait_for(5, "/rows")
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("No more of its rows start")).to_be_visible()
    paused.set()
    [batch] = stack.api.get(f"/queues/{queue}/batches")["items"]
    wait_until(lambda: stack.api.get(f"/queues/{queue}/counts")["active"] == 0)
    assert len(server.received("/rows")) == stack.api.get(f"/batches/{batch['id']}")["runsComplete"] == 5
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_text("Delivered")).to_be_visible()

    expect(page.get_by_text("200 of 200 runs ended")).to_be_visible()
    assert sorted(";".join(request.json.values()) for request in server.received("/rows")) == rows
    assert server.peaks["/rows"] == 5
    [hook] = server.received("/done")
    secret = stack.api.get(f"/queues/{queue}/webhook-secret")["secret"]
    assert Webhook(secret).verify(hook.body, dict(hook.headers))["data"]["runsComplete"] == 200
    page.get_by_role("button", name="Redeliver").click()
    assert server.wait_for(2, "/done")[1].headers["webhook-id"] == hook.headers["webhook-id"]
    check_accessibility(page)
    screenshot(page, "batch-done")


def test_every_row_reaches_a_rate_limited_api_after_a_trial_and_a_correction(
    stack, page, server, screenshot, check_accessibility
):
    accepted, throttled = [], []

    def invoices(request):
        if (request.method, request.headers.get("X-Api-Key")) != ("PUT", "a-test-key"):
            return Reply(status=401)
        if sum(request.time - earlier.time < 1 for earlier in accepted) >= 10:
            throttled.append(request)
            return Reply(status=429, headers={"Retry-After": "1"})
        accepted.append(request)
        return Reply(json={"posted": True})

    server.reply("*", invoices)
    queue = make_queue(
        stack,
        20,
        method="PUT",
        url=server.url("/invoices/{Id}"),
        headers={"X-Api-Key": "a-test-key"},
        body={"invoice": {"amount": "{Amount|number}"}},
    )
    rows = [f"INV-{number},{'ten' if number == 10 else number},2031-01-05" for number in range(1, 36)]
    page.goto(f"/batches/new?queue={queue}")
    send_file(page, "\n".join(["Id,Amount,Due", *rows, "INV-36,36,soon"]).encode())
    expect(page.get_by_role("heading", name="1 row has a problem")).to_be_visible()
    request = page.get_by_label("The first request")
    expect(request).to_contain_text(
        re.compile(r'PUT .*/invoices/INV-1\b.*\{"invoice":\{"amount":1\}\}', re.S)
    )
    expect(request).not_to_contain_text("a-test-key")
    check_accessibility(page)
    screenshot(page, "batch-preview")
    page.get_by_label("Due date").select_option("")
    expect(page.get_by_role("heading", name="1 row has a problem")).to_be_hidden()
    page.get_by_label("Trial rows").fill("3")
    page.get_by_role("button", name="Start batch").click()

    expect(page.locator("#trial tbody tr")).to_have_count(3)
    assert len(server.received()) == 3
    screenshot(page, "batch-trial")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("36 of 36 runs ended")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "batch-failures")
    page.get_by_role("link", name="Correct in a spreadsheet").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Failed rows as CSV").click()
    send_file(page, download.value.path().read_bytes().replace(b",ten,", b",10,"), "Correct and retry")
    expect(page.get_by_role("link", name="Completed 36")).to_be_visible()

    assert throttled
    assert sorted((r.json["invoice"]["amount"], r.path) for r in accepted) == [
        (number, f"/invoices/INV-{number}") for number in range(1, 37)
    ]
