from playwright.sync_api import expect


def test_the_graph_marks_the_blocker_and_leads_to_it(site, page, check_accessibility, screenshot):
    [failed] = site.add(triggerId="reject", reference="Scan page 4")
    pages = site.add(2, triggerId="echo", reference="Scan page")
    [merge] = site.add(dependsOn=[failed, *pages], reference="Merge scans")
    [report] = site.add(dependsOn=[merge, *site.add(40, triggerId="echo")], reference="Monthly report")
    site.add(dependsOn=[report], reference="Send to the auditors")
    site.open()
    expect(site.count("completed")).to_have_text("42")
    expect(site.count("failed")).to_have_text("1")

    page.goto(f"/items/{report}")

    expect(page.locator(".flow .fold")).to_contain_text("35 more")
    check_accessibility(page)
    screenshot(page, "flow")
    page.get_by_role("link", name="(blocker)").click()
    page.wait_for_url(f"**/items/{failed}")
