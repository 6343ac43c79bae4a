import re

from playwright.sync_api import expect

from tests.harness.waiting import wait_until


def advance(page, state):
    state.version += 1
    expect(page.locator("#version")).to_have_text(f"Version {state.version}")


def stop_the_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.reload()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_a_refresh_updates_the_page_and_takes_nothing_away(page, state):
    page.get_by_text("More").click()
    page.get_by_label("Select b").check()
    page.get_by_label("Edited").fill("typed")
    state.rows = "zca"
    advance(page, state)
    expect(page.get_by_label("Edited")).to_have_value("typed")
    expect(page.get_by_label("Edited")).to_be_focused()
    expect(page.locator("#seen")).to_have_value("1")
    expect(page.get_by_label("Untouched")).to_have_value("2")
    expect(page.get_by_text("Detail 2")).to_be_visible()
    assert [tick.input_value() for tick in page.locator("[data-select]:checked").all()] == ["b"]
    expect(page.get_by_text("1 selected")).to_be_visible()

    button(page, "Clear").click()
    page.get_by_role("combobox").focus()
    page.get_by_text("Row a").select_text()
    state.rows = "azc"
    expect(page.locator("tbody a")).to_have_text(["Row a", "Row z", "Row c"])
    expect(page.locator("option")).to_have_text(["a", "z", "c"])
    assert page.evaluate("getSelection().toString()") == "Row a"


def test_a_hidden_tab_does_not_poll_and_polls_never_overlap(page):
    stop_the_clock(page)
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
        window.polls = 0;
        window.fetch = () => new Promise(() => window.polls++);
    }""")
    page.clock.run_for(5000)
    assert page.evaluate("polls") == 0
    page.evaluate("delete document.hidden")
    page.clock.run_for(5000)
    assert page.evaluate("polls") == 1


def test_an_outage_shows_a_banner_and_an_expired_sign_in_leaves_the_page(page, state):
    stop_the_clock(page)
    page.route("**/", lambda route: route.abort())
    page.clock.run_for(700)
    expect(button(page, "Retry")).to_be_visible()
    page.unroute("**/")
    button(page, "Retry").click()
    page.clock.run_for(100)
    expect(button(page, "Retry")).to_be_hidden()
    state.signed_in = False
    page.clock.resume()
    expect(page).to_have_url(re.compile(r"/login\?next=%2F$"))


def test_a_double_click_acts_once(page, state):
    button(page, "Act").dblclick()
    advance(page, state)
    expect(button(page, "Act")).to_be_disabled()
    state.may_answer.set()
    expect(page.locator("#last")).to_have_text("Acted")

    state.may_answer.clear()
    button(page, "Send").evaluate("button => { button.click(); setTimeout(() => button.click(), 50); }")
    wait_until(lambda: state.posts["plain"])
    state.may_answer.set()
    page.wait_for_url("**/slow")
    assert state.posts == {"htmx": 1, "plain": 1}


def test_a_reply_for_a_replaced_region_is_dropped_and_back_works(page, state):
    button(page, "Act").click()
    button(page, "Switch").click()
    expect(button(page, "Act")).to_be_enabled()
    with page.expect_request_finished(lambda request: request.url.endswith("/slow")):
        state.may_answer.set()
    advance(page, state)
    expect(page.locator("#last")).to_have_text("Nothing yet")

    with page.expect_event("load"):
        page.go_back()
    page.get_by_role("combobox").select_option("c")
    page.wait_for_url("**/?queue=c")
    page.go_back()
    expect(page.get_by_role("combobox")).to_have_value("a")


def test_a_dialog_shows_a_refusal_in_place_and_an_error_page_becomes_a_notice(page, check_accessibility):
    page.keyboard.press("l")
    field = page.get_by_role("spinbutton", name="Limit")
    expect(field).to_be_focused()
    page.keyboard.press("Enter")
    expect(field).to_have_accessible_description("This field is required.")
    check_accessibility(page)
    field.fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()

    button(page, "Forbidden").click()
    expect(page.locator("#notice")).to_have_text("Only a manager may.")
    expect(button(page, "Forbidden")).to_be_enabled()


def test_the_keyboard_reaches_everything(page, state):
    expect(button(page, "Drain")).to_have_accessible_description("It could strand a parent.")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Limit")
    page.keyboard.press("Escape")
    page.keyboard.type("/jx")
    expect(page.get_by_label("Search")).to_have_value("jx")
    page.get_by_label("Search").clear()
    page.get_by_label("Select all rows").check()
    page.keyboard.type("jjjkx")
    expect(page.get_by_text("2 selected")).to_be_visible()
    state.rows = "bca"
    advance(page, state)
    page.keyboard.press("Enter")
    page.wait_for_url("**/?open=b")
