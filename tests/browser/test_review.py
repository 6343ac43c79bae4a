import pytest
from playwright.sync_api import expect

from tests.harness import wait_until

PASSWORD = "a long test password"
PEOPLE = {"invoice-operator": "operator", "reviewer-a": "reviewer", "reviewer-b": "reviewer"}
FOLDER = "Invoicing"
RECORD_A_VIDEO = """async () => {
  const canvas = document.createElement("canvas");
  const pen = canvas.getContext("2d");
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm" });
  pen.fillStyle = "teal";
  const painter = setInterval(() => pen.fillRect(Math.random() * 300, 50, 9, 9), 20);
  const parts = [];
  recorder.ondataavailable = ({ data }) => data.size && parts.push(data) === 4 && recorder.stop();
  await new Promise((resolve) => ((recorder.onstop = resolve), recorder.start(100)));
  clearInterval(painter);
  return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
}"""


@pytest.fixture(scope="module")
def team(stack):
    stack.api.post("/folders", {"path": FOLDER})
    for name, role in PEOPLE.items():
        stack.api.post("/users", {"username": name, "password": PASSWORD})
        stack.api.post("/members", {"username": name, "role": role, "folder": FOLDER})
    return list(PEOPLE)


def invoice(number, **changes):
    reference = f"INV-{number:03}"
    content = {"InvoiceId": reference, "Vendor": "Acme", "Amount": 1500, "Currency": "EUR"}
    return {"content": content | changes, "reference": reference}


def wait_for_counts(stack, queue, **expected):
    wait_until(lambda: expected.items() <= stack.api.get(f"/queues/{queue}/counts").items())


def press(page, key, *, then):
    """Press a key, and wait for the page with this heading."""
    with page.expect_navigation():
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text(then)


def test_an_operator_and_two_reviewers_clear_a_queue_of_invoices(
    stack, team, sign_in, check_accessibility, screenshot
):
    def look(page, name):
        screenshot(page, f"review-{name}")
        check_accessibility(page)

    settings = {
        "maxRetries": 3,
        "retryDelayMs": 0,
        "enforceUniqueReference": True,
        "triggerId": "check-invoice",
    }
    queue = stack.api.post("/queues", {"name": "InvoiceQueue", "folder": FOLDER, **settings})["code"]
    items = [invoice(1, Amount=0) | {"priority": "High"}, invoice(2, Vendor="Offline"), invoice(3, Amount=-5)]
    items += [invoice(number, Currency="") for number in range(4, 10)]
    keys = stack.api.post(f"/queues/{queue}/items/bulk", {"items": items})["keys"]
    wait_for_counts(stack, queue, failed=9)
    operator, first, second = (sign_in(stack, name, PASSWORD) for name in team)

    operator.goto(f"/items/{keys[1]}")
    expect(operator.locator("#attempts .timeline > li")).to_have_count(4)
    operator.get_by_text("Traceback").first.click()
    expect(operator.locator("#attempt-4")).to_contain_text("in check_invoice")
    look(operator, "attempts")

    operator.goto("/review")
    expect(operator.locator("#review-count")).to_have_text("9")
    expect(operator.locator("#causes li")).to_have_count(3)
    look(operator, "inbox")
    press(operator, "1", then="Review")
    expect(operator.locator("#whole-view h2")).to_contain_text("6 items · Invoice … names no currency")
    operator.keyboard.press("Shift+C")
    operator.get_by_label("Currency", exact=True).fill("USD")
    press(operator, "Enter", then="Review")
    wait_for_counts(stack, queue, completed=6)

    operator.goto("/review?view=unassigned")
    operator.get_by_label("Select all rows").check()
    operator.keyboard.press("a")
    operator.get_by_label("reviewer-a").check()
    press(operator, "Enter", then="Review")
    expect(operator.locator("#messages")).to_have_text("Assigned 3 items.")

    second.goto(f"/items/{keys[0]}")
    first.goto("/review?view=mine")
    press(first, "s", then="INV-003")
    press(first, "v", then="INV-002")
    press(first, "b", then="INV-001")
    first.keyboard.press("c")
    first.get_by_label("Amount", exact=True).fill("1500")
    look(first, "correct")
    press(first, "Enter", then="Review")
    expect(first.get_by_text("Nothing needs review")).to_be_visible()
    screenshot(first, "review-empty")

    second.keyboard.press("r")
    expect(second.get_by_role("alert")).to_have_text("reviewer-a was first, and retried INV-001.")
    screenshot(second, "review-second")
    second.get_by_role("link", name="Look again").click()
    expect(second.locator("#result")).to_contain_text('"posted": 1500')
    expect(second.locator("#history")).to_contain_text("Amount: 0 → 1500")
    expect(second.locator("#attempts .timeline > li")).to_have_count(2)
    look(second, "completed")


def test_attachments_show_and_play_in_the_page(stack, page, check_accessibility, screenshot):
    queue = stack.api.post("/queues", {"name": "Recorded robots", "encrypted": True})["code"]
    item = stack.api.post(f"/queues/{queue}/items", invoice(1))
    page.goto(f"/items/{item['key']}")
    expect(page.locator("#why")).to_contain_text("performer")
    attempt = f"/attempts/{stack.api.post(f'/queues/{queue}/claim', {})['items'][0]['uniqueKey']}"
    files = {"run.webm": bytes(page.evaluate(RECORD_A_VIDEO)), "screen.png": page.screenshot(caret="initial")}
    for name, data in files.items():
        stack.api.call("POST", f"{attempt}/attachments", files={"file": (name, data)})
    stack.api.post(f"{attempt}/fail", {"kind": "business", "message": "The Submit button is missing"})

    expect(page.locator("#failure")).to_contain_text("The Submit button is missing")
    with page.expect_navigation():
        page.get_by_label("Attach a file").set_input_files(
            {"name": "run.log", "mimeType": "", "buffer": b"<b>Go"}
        )
    upload = page.get_by_label("Attach a file")
    upload.evaluate("input => (input.dataset.maxBytes = 1e6)")
    upload.set_input_files({"name": "long.log", "mimeType": "", "buffer": bytes(1_000_001)})
    expect(page.locator("#notice")).to_have_text("The file is larger than the limit of 1 MB.")
    page.get_by_label("Comment").fill("The form has changed.")
    with page.expect_navigation():
        page.get_by_role("button", name="Add comment").click()
    expect(page.locator("#comments")).to_contain_text("The form has changed.")
    page.get_by_text("Read it here").click()
    expect(page.locator("#attachments pre")).to_have_text("<b>Go")
    page.locator("video").evaluate("video => video.play()")
    wait_until(lambda: page.locator("video").evaluate("video => video.currentTime > 0"))
    page.get_by_alt_text("screen.png").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("screen.png")).to_have_js_property("naturalWidth", 1440)
    screenshot(page, "review-attachments")

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 844})
    for name, path in (("item", page.url), ("inbox", f"/review?queue={queue}")):
        page.goto(path)
        screenshot(page, f"review-narrow-{name}")
        check_accessibility(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
