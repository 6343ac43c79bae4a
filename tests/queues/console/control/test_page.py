import pytest
from pytest_django.asserts import assertContains, assertNotContains

from queues.models import Queue
from queues.reports.policies import Policy
from tests.driver import add, add_many, fresh
from tests.factories import FolderFactory, QueueFactory

BASE = "/queue-control/invoices"
DLQ = {"auto_retry_interval": 1, "max_auto_retries": 1}


@pytest.fixture
def client(client_as, queue):
    return client_as("operator")


def test_a_viewer_sees_the_page_and_cannot_act(client_as, queue):
    client = client_as("viewer")
    assertContains(client.get("/queue-control"), "needs the operator role")
    for path, data in {
        "pause": {},
        "promote": {},
        "events/trim": {"keep": 0, "through": 5},
        "dedup-key/release": {"key": "a"},
        "policies/concurrency": {"concurrency": 1, "seen": Policy.CONCURRENCY.tag(queue)},
        "policies/concurrency/clear": {"name": queue.name, "seen": Policy.CONCURRENCY.tag(queue)},
    }.items():
        assertContains(client.post(f"{BASE}/{path}", data), "This needs the operator role", status_code=403)
    assert (fresh(queue).holds, fresh(queue).version) == ([], 1)


def test_another_folders_queue_is_neither_offered_nor_found(client, client_as):
    QueueFactory(name="Archive", folder=FolderFactory(path="Secret"))
    for path in ("/queue-control", f"{BASE}/picker"):
        assertNotContains(client.get(path), "Archive")
    for path in ("?queue=archive", "/archive/picker", "/archive/policies/concurrency/clear"):
        assert client.get(f"/queue-control{path}").status_code == 404
    assertContains(client_as("viewer", "Empty").get("/queue-control"), "No queues to show")


@pytest.mark.parametrize("forged", [{"auto_retry": "on"}, {"max_age": 1}, {"maxEntries": 1}])
def test_a_forged_dlq_save_is_refused(client, queue, forged):
    reply = client.post(f"{BASE}/policies/dlq-config", DLQ | forged | {"seen": Policy.DLQ_CONFIG.tag(queue)})
    assertContains(reply, "in Django admin", status_code=422)
    assert fresh(queue).version == 1


def test_nothing_is_cleared_or_trimmed_without_its_confirmation(client, queue):
    add(queue)
    seen = {"seen": Policy.CONCURRENCY.tag(queue)}
    for name in ("", "invoices", "Invoices "):
        assert client.post(f"{BASE}/policies/concurrency/clear", seen | {"name": name}).status_code == 422
    assert client.post(f"{BASE}/events/trim", {"keep": 0}).status_code == 422
    assertContains(client.get(f"{BASE}/events/trim?keep=0"), "1 of 1")
    Queue.objects.update(concurrency_limit=3)
    stale = client.post(f"{BASE}/policies/concurrency/clear", seen | {"name": "Invoices"})
    assertContains(stale, "The limit is 3 at once", status_code=409)
    assert (fresh(queue).concurrency_limit, queue.events.count()) == (3, 1)


def test_an_expiring_limit_needs_its_ttl(client, queue):
    values = {"limit": 1, "duration": 1, "lifetime": "expiring", "seen": Policy.RATE_LIMIT.tag(queue)}
    assertContains(client.post(f"{BASE}/policies/rate-limit", values), "TTL (ms): ", status_code=422)
    assert fresh(queue).rate_limit is None


def test_older_minutes_skip_idle_hours(client, queue, driver, advance):
    add_many(queue, 3)
    driver.complete_all()
    advance(hours=5)
    latest = client.get("/queue-control").context
    assert latest["minutes"] == []
    older = client.get(f"/queue-control?minutes={latest['older_minutes']}").context
    assert (older["minutes_chart"].series[0].values[-1], older["older_minutes"]) == (3, None)
    assert client.get("/queue-control?events=x").status_code == 422


def test_the_breakers_hold_shows_the_error_and_resume_lifts_it(client, queue, driver):
    Queue.objects.update(breaker_threshold=1)
    add(queue)
    driver.fail_all("<401> Key expired", "application")
    assertContains(client.get("/queue-control"), "&lt;401&gt; Key expired")
    assertContains(client.post(f"{BASE}/resume"), "Resumed: 0 items ready")
    assert fresh(queue).holds == []


def poll(client, queue, part="control"):
    return client.get(f"/queue-control?queue={queue.code}", headers={"HX-Request": "true", "HX-Target": part})


def test_a_poll_shows_each_user_their_own_forms(client_as, queue):
    viewer, operator, admin = (poll(client_as(role), queue).text for role in ("viewer", "operator", "admin"))
    assert 'class="controls form" disabled' in viewer
    assert 'class="controls form" disabled' not in operator
    assert "/admin/queues/queue/" in admin
    assert "/admin/queues/queue/" not in operator


def test_a_poll_follows_a_rate_limit_as_it_is_set_and_runs_out(client_as, api_as, queue, advance):
    client = client_as("operator")
    assert 'value="777"' not in poll(client, queue).text
    api_as("operator").put(f"/queues/{queue.code}/rate-limit", {"limit": 777, "duration": 1, "ttl": 9000})
    assert 'value="777"' in poll(client, queue).text
    advance(seconds=10)
    assert 'value="777"' not in poll(client, queue).text


def test_a_poll_leaves_the_history_to_a_poll_of_its_own(client_as, queue, django_assert_max_num_queries):
    client = client_as("admin")
    poll(client, queue)
    with django_assert_max_num_queries(6):
        assert 'id="events"' not in poll(client, queue).text
    assert 'id="events"' in poll(client, queue, "history").text
