import pytest

from tests.harness import wait_until

SITE = "http://127.0.0.1"
POLICY = {"Content-Security-Policy": "default-src 'self'"}


def show(open_page, html, headers=None):
    page = open_page(SITE)
    page.route("**/*", lambda route: route.fulfill(body=html, content_type="text/html", headers=headers))
    page.goto("/")
    return page


@pytest.mark.parametrize(
    ("html", "headers", "expected"),
    [
        ("<script>missing()</script>", None, "missing is not defined"),
        ("<p style='color: red'>Red</p>", POLICY, "style-src"),
    ],
)
def test_script_errors_and_policy_violations_are_caught(open_page, page_problems, html, headers, expected):
    page = show(open_page, html, headers)
    wait_until(lambda: page.evaluate("true") and page_problems)
    assert expected in page_problems.pop()


def test_the_checks_themselves_obey_the_policy(
    open_page, check_accessibility, screenshot, monkeypatch, tmp_path
):
    page = show(open_page, "<input>", POLICY)
    with pytest.raises(AssertionError, match="label"):
        check_accessibility(page)
    monkeypatch.setenv("TEST_SCREENSHOTS", str(tmp_path))
    screenshot(page, "unlabelled")
    assert (tmp_path / "unlabelled.png").read_bytes().startswith(b"\x89PNG")
