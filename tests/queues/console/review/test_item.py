import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queues.models import Queue
from queues.triggers.outcome import Ending, failed
from tests.driver import add


@pytest.mark.parametrize(
    ("result", "said"),
    [
        (lambda: "x" * 50_000_000, "The result is larger than 1 MiB and was cut."),
        (lambda: list(range(150_000)), "cut at 20,000 characters"),
        (object, "Not JSON (object)"),
        (lambda: None, "The run returned nothing."),
    ],
)
def test_the_page_stays_small_and_says_what_became_of_a_result(queue, driver, client_as, result, said):
    item = add(queue)
    driver.complete_all(result())
    page = client_as("viewer").get(f"/items/{item.key}")
    assert said in page.text
    assert len(page.content) < 60_000


def test_a_result_is_downloaded_whole(queue, driver, client_as):
    path = f"/items/{add(queue).key}/result.json"
    driver.complete_all(list(range(100_000)))
    assert client_as("viewer").get(path).json() == list(range(100_000))
    assert client_as("manager", "Other").get(path).status_code == 404


def test_more_attempts_cost_the_page_no_more_queries(queue, driver, client_as):
    item, client = add(queue), client_as("viewer")

    def queries_after(attempts):
        for _ in range(attempts):
            driver.report(driver.claim(), failed(Ending.GIVEN_BACK, "Stopped"))
        with CaptureQueriesContext(connection) as queries:
            page = client.get(f"/items/{item.key}")
        return len(queries), page.text

    few, (many, text) = queries_after(2)[0], queries_after(20)
    assert few == many
    assert ("Attempt 23" in text, "Attempt 13" in text) == (True, False)
    assert "Attempt 13" in client.get(f"/items/{item.key}?attempts=14").text


def test_the_page_offers_each_role_what_it_may_do_and_keeps_text_as_text(queue, driver, client_as):
    item = add(queue, {"<b>": "<b>"}, reference="<b>")
    driver.fail_all("<b>")
    path = f"/items/{item.key}"
    reviewer = client_as("reviewer")
    reviewer.post(f"{path}/comments", {"text": "<b>"})
    for role, offered in (("viewer", False), ("reviewer", True)):
        text = client_as(role).get(path).text
        assert ("/review/actions/retry" in text) == (f"{path}/edit" in text) == offered
        assert "<b>" not in text
    assert client_as("manager", "Other").get(path).status_code == 404
    assert client_as("performer").get(path).status_code == 403


def test_a_blocked_parent_says_why_and_draws_its_flow(queue, driver, client_as):
    child = add(queue, reference="the-child")
    parent = add(queue, children=[child], on_child_failure="wait")
    driver.fail_all()
    page = client_as("viewer").get(f"/items/{parent.key}")
    assert "the-child" in page.context["why"].message
    assert 'id="why"' in page.text
    assert f'href="/items/{child.key}"' in page.text


def test_an_item_outlives_its_trigger(queue, driver, client_as):
    item = add(queue)
    driver.fail_all()
    Queue.objects.update(trigger=None)
    queue.trigger.delete()
    assert "A deleted trigger" in client_as("viewer").get(f"/items/{item.key}").text
