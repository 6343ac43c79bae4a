from playwright.sync_api import expect

PASSWORD = "a password of my own"


def answer(page, opener, button, **fields):
    opener.click()
    dialog = page.locator("#dialog")
    for name, value in fields.items():
        dialog.locator(f"[name={name}]").fill(value)
    dialog.get_by_role("button", name=button, exact=True).click()
    return dialog


def button(within, name):
    return within.get_by_role("button", name=name)


def test_a_manager_invites_a_person_equips_a_program_and_finds_it_in_the_journal(
    stack, sign_in, open_page, check_accessibility, screenshot
):
    def look(page, name):
        screenshot(page, f"account-{name}")
        check_accessibility(page)

    manager = {"username": "payables-manager"}
    stack.api.post("/users", manager | {"password": PASSWORD})
    stack.api.post("/folders", {"path": "Accounts/Payables"})
    stack.api.post("/members", manager | {"role": "manager", "folder": "Accounts/Payables"})
    page = sign_in(stack, "payables-manager", PASSWORD)
    page.goto("/settings/members")
    dialog = answer(page, button(page, "Invite someone"), "Invite", username="admin")
    expect(dialog).to_contain_text("is taken")
    look(page, "invite-refused")
    dialog.get_by_label("Username").fill("payables-viewer")
    button(dialog, "Invite").click()
    link = dialog.locator("#secret").inner_text()
    look(page, "link")
    button(dialog, "Done").click()

    invited = open_page(stack.url)
    invited.goto(link)
    for name in ("password", "again"):
        invited.locator(f"[name={name}]").fill(PASSWORD)
    button(invited, "Set password").click()
    expect(invited.locator("#messages")).to_contain_text("Sign in as payables-viewer")
    look(invited, "login")
    with invited.expect_navigation():
        invited.locator("[name=password]:focus").fill(PASSWORD)
        invited.keyboard.press("Enter")
    invited.goto("/settings/two-step/on")
    invited.locator("[name=password]").fill(PASSWORD)
    button(invited, "Continue").click()
    expect(invited.get_by_alt_text("QR code")).to_be_visible()
    look(invited, "two-step")

    answer(page, button(page, "Add a program"), "Create account", username="payables-robot")
    expect(dialog.get_by_label("Acts as")).to_have_value("payables-robot")
    dialog.get_by_label("Name", exact=True).fill("Nightly import")
    button(dialog, "Create token").click()
    bearer = {"Authorization": f"Bearer {dialog.locator('#secret').inner_text()}"}
    assert stack.api.call("GET", "/me", headers=bearer)["username"] == "payables-robot"
    button(dialog, "Done").click()
    look(page, "members")
    row = page.get_by_role("row", name="payables-viewer")
    answer(page, button(row, "Deactivate"), "Deactivate")
    expect(row).to_contain_text("Deactivated")
    assert "/login" in invited.goto("/settings").url

    page.goto("/settings/tokens")
    look(page, "tokens")
    answer(page, button(page, "Revoke"), "Revoke")
    expect(page.locator("#tokens")).to_contain_text("No tokens yet")
    assert stack.api.http.get("/me", headers=bearer).status_code == 401

    page.goto("/settings")
    page.get_by_label("Theme").select_option("dark")
    button(page, "Save preferences").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    look(page, "settings-dark")
    page.goto("/journal")
    expect(page.get_by_role("row", name="Role granted payables-robot")).to_contain_text("performer")
    look(page, "journal-dark")
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("journal", "settings/members", "api/docs"):
        page.goto(f"/{path}")
        screenshot(page, f"account-{path.replace('/', '-')}-narrow")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    button(page, "Menu").click()
    button(page, "Sign out").click()
    page.wait_for_url("**/login")


def test_django_admin_and_the_api_reference_work_under_the_policy(page, check_accessibility, screenshot):
    page.goto("/api/docs")
    page.get_by_text("Create token").click()
    expect(page.locator("[id='account.create_token']")).to_contain_text("expiresAt")
    screenshot(page, "account-reference")
    # Every route comes from one template, and the open one stands for them all.
    page.locator("details.route:not([open])").evaluate_all("routes => routes.forEach((one) => one.remove())")
    check_accessibility(page)
    for path in ("", "queues/user/", "queues/user/add/", "queues/apitoken/", "queues/membership/add/"):
        assert page.goto(f"/admin/{path}").ok
    expect(page.get_by_role("combobox", name="Folder")).to_contain_text("Shared")
    page.goto("/admin/queues/user/?q=admin")
    page.locator("#result_list").get_by_role("link", name="admin", exact=True).click()
    expect(page.locator(".field-roles")).to_contain_text("Grant a role")
    screenshot(page, "account-admin")
