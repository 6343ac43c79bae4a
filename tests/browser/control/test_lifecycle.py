import re

from playwright.sync_api import expect

LATER = "2999-01-01T00:00:00Z"
UNAVAILABLE = ("Requeue completed", "Drain", "Clean", "Obliterate", "Cancel job", "Retry DLQ", "Purge DLQ")


def test_the_cards_the_dot_and_the_last_action_follow_the_queue(
    site, page, tmp_path, check_accessibility, screenshot
):
    site.add(3, triggerId="echo")
    site.add(2, triggerId="reject")
    site.add(triggerId="wait-for-file", content={"path": str(tmp_path / "go")})
    site.add(dependsOn=site.add(1200)[:1], count=4)
    site.add(5, priority="High")
    site.add(6, deferDate=LATER)
    site.open()
    cards = {"waiting": "1,200", "prioritized": "5", "active": "1", "completed": "3", "failed": "2"}
    for card, count in (cards | {"delayed": "6", "waiting-children": "4", "paused": "0"}).items():
        expect(site.count(card)).to_have_text(count)
    expect(page.locator("#counts [data-state=failed]")).to_contain_text("2 to review")
    expect(page.locator("#counts a").last).to_have_attribute("href", f"/items?queue={site.code}&state=paused")
    expect(page.locator("#queue-status [data-state=success]")).to_have_text("Active")
    expect(page.locator("#why")).to_contain_text("wait for a performer")
    expect(page.locator("#minutes .chart")).to_be_visible()
    expect(page.locator("#minutes tbody tr").first).to_be_visible()
    screenshot(page, "control")

    page.get_by_label("Reason for pausing").fill("Month end")
    site.button("Pause").click()
    expect(site.last_action).to_have_text("Paused: 1,205 items held")
    expect(site.last_action).to_have_attribute("data-state", "success")
    expect(page.locator("#queue-status [data-state=paused]")).to_have_text("Paused")
    expect(site.count("paused")).to_have_text("1,205")
    expect(site.count("waiting")).to_have_text("0")
    expect(page.locator("#why")).to_contain_text(re.compile("Paused by admin at .*Month end"))
    expect(site.button("Resume")).to_be_focused()
    check_accessibility(page)
    page.emulate_media(color_scheme="dark")
    screenshot(page, "control-dark")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    screenshot(page, "control-narrow")

    site.button("Resume").click()
    expect(site.last_action).to_have_text(["Resumed: 1,205 items ready"])
    page.get_by_label("Promote first").fill("2")
    site.button("Promote delayed").click()
    expect(site.last_action).to_have_text(["Promoted 2 items"])
    site.button("Promote delayed").click()
    expect(site.last_action).to_have_text(["Promoted 4 items"])
    expect(site.count("delayed")).to_have_text("0")
    (tmp_path / "go").touch()


def test_blanket_operations_take_focus_give_their_reason_and_send_nothing(site, page, screenshot):
    site.open()
    screenshot(page, "control-empty")
    posts = []
    page.on("request", lambda request: request.method != "GET" and posts.append(request.url))
    for name in UNAVAILABLE:
        button = site.button(name)
        expect(button).to_be_disabled()
        expect(button).to_have_accessible_description(re.compile("parent|flow", re.IGNORECASE))
        button.press("Enter")
        expect(button).to_be_focused()
    site.button("Pause").click()
    expect(site.last_action).to_be_visible()
    assert [url.rpartition("/")[2] for url in posts] == ["pause"]


def test_buttons_wait_for_an_action_and_a_banner_offers_retry(site, page):
    page.add_init_script(
        "addEventListener('DOMContentLoaded', () => (document.documentElement.dataset.refresh = 600000))"
    )
    site.open()
    held = []
    page.route("**/pause", lambda route: held.append(route))
    with page.expect_request("**/pause"):
        site.button("Pause").click()
    for name in ("Pause", "Promote delayed", "Replace concurrency policy"):
        expect(site.button(name)).to_be_disabled()
    held[0].continue_()
    expect(site.button("Promote delayed")).to_be_enabled()
    expect(page.locator("#queue-status")).to_have_text("Paused")

    page.route(
        "**/*", lambda route: route.abort() if route.request.resource_type == "fetch" else route.continue_()
    )
    site.open()
    site.refresh()
    expect(page.locator("#unreachable")).to_be_visible()
    page.unroute("**/*")
    site.button("Retry").click()
    expect(page.locator("#unreachable")).to_be_hidden()


def test_the_first_queue_is_selected_and_each_part_keeps_its_cadence(site, new_site, page):
    page.clock.install()
    page.goto("/queue-control")
    picker = page.get_by_label("Queue", exact=True)
    expect(picker).to_have_value(picker.locator("option").first.get_attribute("value"))
    expect(page.locator("html")).to_have_attribute("data-refresh", "3000")

    site.open()
    page.clock.run_for(200)
    site.add()
    later = new_site()
    page.clock.fast_forward(3000)
    expect(site.count("waiting")).to_have_text("1")
    expect(picker).not_to_contain_text(later.name)
    page.clock.fast_forward(27_000)
    expect(picker).to_contain_text(later.name)
    expect(picker).to_have_value(site.code)


def test_changing_queue_clears_edits_snapshots_and_receipts_at_once(site, new_site, page):
    other = new_site()
    site.add(dedupKey="order-7", reference="Order 7")
    site.open()
    page.get_by_label("Max stalls").fill("9")
    page.get_by_label("Max auto-retries").fill("9")
    page.get_by_label("Deduplication key").fill("order-7")
    site.button("Resolve key").click()
    expect(page.locator("#dedup-result")).to_contain_text("Order 7")

    shown_while_loading = page.get_by_label("Queue", exact=True).evaluate(
        """(picker, code) => {
            picker.value = code;
            picker.dispatchEvent(new Event("change", { bubbles: true }));
            return document.querySelector("main").innerText;
        }""",
        other.code,
    )

    assert not re.search("Order 7|The key is held|Waiting|Active", shown_while_loading)
    page.wait_for_url(f"**/queue-control?queue={other.code}")
    expect(page.get_by_label("Max stalls")).to_have_value("3")
    expect(page.get_by_label("Max auto-retries")).to_have_value("3")
    expect(page.locator("#dedup-result, #last-action")).to_have_text(["", ""])
    expect(page.get_by_label("Queue", exact=True)).to_be_focused()
    page.go_back()
    expect(site.count("waiting")).to_have_text("1")
    expect(page.get_by_label("Queue", exact=True)).to_have_value(site.code)


def test_a_key_is_released_and_a_trim_binds_to_what_it_showed(site, page, check_accessibility):
    site.add(dedupKey="order-7")
    for _ in range(11):
        site.add()
    site.open()
    page.get_by_label("Older events").click()
    expect(page.locator("#events tbody tr")).to_have_count(2)
    page.get_by_label("Deduplication key").fill("order-7")
    site.button("Resolve key").click()
    site.button("Release key").click()
    expect(site.last_action).to_have_text("Released the key from 1 item")
    site.button("Resolve key").click()
    expect(page.locator("#dedup-result")).to_contain_text("is free")

    page.get_by_label("Keep newest").fill("2")
    site.button("Trim events").click()
    expect(page.locator("#dialog")).to_contain_text("10 of 12")
    site.add()
    site.refresh()
    expect(page.locator("#events h3")).to_contain_text("13 kept")
    check_accessibility(page)
    site.button("Remove 10 events", "#dialog").click()
    expect(site.last_action).to_have_text("Trimmed 10 events")
    expect(page.locator("#dialog")).to_be_hidden()
    expect(page.locator("#events h3")).to_contain_text("3 kept")
