import os
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

from tests.harness.programs import find_program

REPORT_POLICY_VIOLATIONS = """
document.addEventListener("securitypolicyviolation", (event) =>
  window.reportProblem(`The policy ${event.violatedDirective} blocked ${event.blockedURI}`));
"""
# Only the violations leave the page: axe's whole report is slow to build and to send.
FIND_VIOLATIONS = """async (source) => {
  if (!window.axe) (0, eval)(source);
  const { violations } = await axe.run({ resultTypes: ["violations"], reporter: "no-passes" });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html}\\n${node.failureSummary}`));
}"""
TIMEOUT_MS = 30_000

expect.set_options(timeout=TIMEOUT_MS)


# Playwright keeps an event loop running in this thread, which Django's ORM and asyncio.run refuse.
# The package scope ends the loop before any test outside this folder starts.
@pytest.fixture(scope="package")
def browser():
    chromium = find_program("chromium", package="chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched


@pytest.fixture
def page_problems():
    """Script errors and policy violations. Any that are left at the end fail the test."""
    problems = []
    yield problems
    assert not problems


@pytest.fixture
def open_page(browser, page_problems):
    """Opens a signed-out page on a site. Options go to Playwright's `new_context`."""
    contexts = []

    def open_page(url, **options):
        defaults = {"base_url": url, "viewport": {"width": 1440, "height": 900}}
        context = browser.new_context(**defaults | options)
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", lambda problem: page_problems.append(str(problem.error)))
        context.expose_function("reportProblem", lambda problem: page_problems.append(problem))
        context.add_init_script(REPORT_POLICY_VIOLATIONS)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def sign_in(open_page):
    """Opens a page on a stack and signs in through the form, as `admin` unless told otherwise."""

    def sign_in(stack, username="admin", password=None, **options):
        page = open_page(stack.url, **options)
        page.goto("/login")
        page.locator("[name=login]").fill(username)
        page.locator("[name=password]").fill(password or stack.admin_password)
        page.locator("[name=password]").press("Enter")
        page.wait_for_url(lambda url: "/login" not in url)
        return page

    return sign_in


@pytest.fixture(scope="package")
def saved_sessions():
    """Signing in is slow and rate-limited, so tests share one session while it lasts."""
    return {}


@pytest.fixture
def page(stack, open_page, sign_in, saved_sessions):
    """A page on the shared stack, signed in as `admin`."""
    if cookies := saved_sessions.get(stack.url):
        page = open_page(stack.url, storage_state={"cookies": cookies})
        if "/login" not in page.goto("/").url:
            return page
    page = sign_in(stack)
    saved_sessions[stack.url] = page.context.cookies()
    return page


@pytest.fixture
def check_accessibility():
    def check(page):
        violations = page.evaluate(FIND_VIOLATIONS, AXE_SCRIPT)
        assert not violations, "\n".join(violations)

    return check


@pytest.fixture
def screenshot():
    """Saves the whole page in the folder TEST_SCREENSHOTS, if that is set."""

    def save(page, name):
        if folder := os.environ.get("TEST_SCREENSHOTS"):
            # Hiding the caret would write inline styles, which the policy forbids.
            page.screenshot(path=Path(folder) / f"{name}.png", full_page=True, caret="initial")

    return save
