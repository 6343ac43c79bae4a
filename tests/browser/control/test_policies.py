from playwright.sync_api import expect

STALL = {"enabled": True, "stallInterval": 45_000, "maxStalls": 4, "gracePeriod": 5000}


def test_limits_are_replaced_read_back_and_cleared_by_name_through_polls(site, page, tmp_path, screenshot):
    site.open()
    page.get_by_label("Limit", exact=True).fill("1")
    page.get_by_label("Window (ms)").fill("3600000")
    page.get_by_label("TTL (ms)").fill("7200000")
    expect(page.get_by_label("Expires after")).to_be_checked()
    site.button("Replace rate-limit policy").click()
    expect(page.locator("#stored-rate")).to_have_text("1 per 3,600,000 ms")
    expect(page.locator("#time-left")).to_contain_text("h")
    page.get_by_label("Maximum in flight").fill("1")
    site.button("Replace concurrency policy").click()
    expect(page.locator("#stored-concurrency")).to_have_text("1")
    site.add(2, triggerId="wait-for-file", content={"path": str(tmp_path / "go")})
    site.button("Refresh").click()
    expect(page.locator("#saturation")).to_have_text("Saturated")
    expect(page.locator("#next-start")).to_contain_text("In ")

    site.button("Ensure no rate limit").click()
    name = page.locator("#dialog").get_by_label("Queue name")
    name.fill(site.name.lower())
    name.press("Enter")
    expect(site.last_action).to_have_attribute("data-state", "error")
    expect(page.locator("#dialog")).to_contain_text("name exactly")
    screenshot(page, "control-confirm")
    name.fill(site.name)
    site.add()
    site.refresh()
    expect(site.count("waiting")).to_have_text("2")
    expect(name).to_have_value(site.name)
    expect(name).to_be_focused()
    assert site.api.get(f"{site.path}/rate-limit")["limit"] == 1
    name.press("Enter")
    expect(page.locator("#dialog")).to_be_hidden()
    expect(page.locator("#stored-rate")).to_have_text("None")
    expect(page.get_by_label("Limit", exact=True)).to_have_value("")

    site.button("Ensure no concurrency limit").click()
    name.fill(site.name)
    name.press("Enter")
    expect(page.locator("#stored-concurrency")).to_have_text("None")
    (tmp_path / "go").touch()


def test_bad_numbers_are_not_sent_and_a_dlq_save_carries_no_retention(site, page):
    site.open()
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.post_data_json))
    page.get_by_label("Limit", exact=True).fill("5")
    site.button("Replace rate-limit policy").click()
    page.get_by_label("Window (ms)").fill("5")
    page.get_by_label("Expires after").check()
    site.button("Replace rate-limit policy").click()
    for label, values in {
        "Maximum in flight": ["0", "1.5", ""],
        "Max stalls": ["-1", "", str(2**53)],
        "Retry interval (ms)": ["-1"],
    }.items():
        for value in values:
            page.get_by_label(label).fill(value)
            page.get_by_label(label).press("Enter")
    for label in ("DLQ auto-retry", "Max age (ms)", "Max entries"):
        expect(page.get_by_label(label)).to_be_disabled()

    page.get_by_label("Retry interval (ms)").fill(str(2**53 - 1))
    site.button("Save", "#dlq-config").click()

    expect(page.locator("#dlq-config")).to_contain_text("Saved ✓")
    assert [set(post) for post in posts] == [{"seen", "auto_retry_interval", "max_auto_retries"}]
    assert site.api.get(f"{site.path}/dlq-config")["autoRetryInterval"] == 2**53 - 1


def test_a_live_update_reaches_an_untouched_form_and_never_overwrites_typing(site, page, screenshot):
    site.open()
    expect(page.locator("#breaker").get_by_role("spinbutton")).to_have_value("25")
    site.api.put(f"{site.path}/stall-config", STALL)
    site.refresh()
    expect(page.get_by_label("Stall interval (ms)")).to_have_value("45000")

    page.get_by_label("Max stalls").fill("7")
    site.api.put(f"{site.path}/stall-config", STALL | {"maxStalls": 5})
    site.add()
    site.refresh()
    expect(site.count("waiting")).to_have_text("1")
    expect(page.get_by_label("Max stalls")).to_have_value("7")

    site.button("Save", "#stall-config").click()
    expect(page.locator("#stall-config")).to_contain_text("The saved value is now “5”")
    expect(site.last_action).to_have_attribute("data-state", "error")
    expect(page.get_by_label("Max stalls")).to_have_value("7")
    assert site.api.get(f"{site.path}/stall-config")["maxStalls"] == 5
    screenshot(page, "control-stale")

    site.button("Save", "#stall-config").click()
    expect(page.locator("#stall-config")).to_contain_text("Saved ✓")
    assert site.api.get(f"{site.path}/stall-config")["maxStalls"] == 7
    page.get_by_label("Enabled").uncheck()
    expect(page.locator("#stall-config")).not_to_contain_text("Saved ✓")
