import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from queues.models import Queue, Trigger
from tests.driver import add, fresh
from tests.factories import QueueFactory, TriggerFactory
from tests.forms import as_shown


@pytest.fixture
def client(client_as):
    return client_as("manager")


def shown(client, path):
    return as_shown(client.get(path).context["form"])


@pytest.mark.parametrize(
    ("path", "for_viewer"),
    [
        ("/queues/invoices", 200),
        ("/queues/invoices/schedule", 200),
        ("/queues/invoices/breaker", 200),
        ("/queues/invoices/delete", 403),
        ("/queues/invoices/secret/rotate", 403),
        ("/triggers/post", 200),
        ("/triggers/resize", 200),
        ("/triggers/post/delete", 403),
    ],
)
def test_each_page_follows_the_roles(client, client_as, queue, path, for_viewer):
    TriggerFactory(name="post")
    TriggerFactory(name="resize", kind="command", url="")
    viewer = client_as("viewer")

    assert client.get(path).status_code == 200
    assert (viewer.get(path).status_code, viewer.post(path).status_code) == (for_viewer, 403)
    assert client_as("manager", "Legal").get(path).status_code == 404


def test_a_stale_form_keeps_what_was_typed_and_shows_the_newer_values(client, queue):
    form = shown(client, "/queues/invoices")
    client.post("/queues/invoices", form | {"priority": 900})
    stale = client.post("/queues/invoices", form | {"description": "Typed meanwhile"})

    assert (stale.status_code, fresh(queue).description) == (409, "")
    assert "Typed meanwhile" in stale.text
    assert set(stale.context["form"].errors) == {"__all__", "priority", "description"}
    assert "The saved value is now “900”" in stale.text
    client.post("/queues/invoices", as_shown(stale.context["form"]))
    assert fresh(queue).description == "Typed meanwhile"


def test_saving_keeps_a_parent_and_a_trigger_that_the_manager_cannot_see(client):
    hidden = QueueFactory(name="Mergers", folder__path="Legal", trigger__name="file-merger")
    queue = QueueFactory(name="a", parent=hidden, trigger=hidden.trigger)

    assert "merger" not in client.get("/queues/a").text.lower() + client.get("/queues").text.lower()
    client.post("/queues/a", shown(client, "/queues/a") | {"priority": 1})
    assert (fresh(queue).priority, fresh(queue).parent, fresh(queue).trigger) == (1, hidden, hidden.trigger)


def test_the_breakers_form_is_stale_only_when_the_threshold_has_changed(client, queue):
    path = "/queues/invoices/breaker"
    form = shown(client, path)
    Queue.objects.update(version=5)

    assert client.post(path, form | {"breaker_threshold": ""}).status_code == 200
    assert client.post(path, form | {"breaker_threshold": 3}).status_code == 409
    assert fresh(queue).breaker_threshold is None


def test_deleting_is_refused_when_more_items_have_arrived_than_were_shown(client, queue):
    add(queue)
    add(queue)
    assert client.post("/queues/invoices/delete", {"items": "delete", "confirmed": 1}).status_code == 409
    assert client.post("/queues/invoices/delete", {"items": "delete", "confirmed": 2}).url == "/queues"


def test_a_trigger_sent_to_another_host_needs_its_headers_again(client_as):
    client, trigger = client_as("admin"), TriggerFactory(name="a", headers={"X-Key": "s3cret"})
    form = shown(client, "/triggers/a")
    refused = client.post("/triggers/a", form | {"url": "http://127.0.0.2:9/"})

    assert list(refused.context["form"].errors) == ["headers"]
    assert "s3cret" not in refused.text
    client.post("/triggers/a", form | {"timeout": 1.5})
    assert (Trigger.objects.get().timeout_ms, fresh(trigger).headers) == (1500, {"X-Key": "s3cret"})


@pytest.mark.parametrize("path", ["/queues", "/triggers", "/queues/new"])
def test_more_queues_cost_no_more_queries(client, queue, path):
    def queries():
        QueueFactory.create_batch(3, parent=queue)
        client.get(path)
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path).status_code == 200
        return len(captured)

    assert queries() == queries()


def test_the_schedule_form_adds_and_removes_windows_and_points_at_gaps(client, queue):
    path = "/queues/invoices/schedule"

    def save(changes):
        context = client.get(path).context
        values = {}
        for form in (context["form"], context["windows"].management_form, *context["windows"]):
            values |= as_shown(form)
        return client.post(path, values | changes)

    assert "Give a time" in save({"form-0-days": ["mon"], "form-0-start": "22:00"}).text
    assert "not a date" in save({"blackout_dates": "tomorrow"}).text
    save({"form-0-days": ["mon"], "form-0-start": "22:00", "form-0-end": "06:00"})
    save({"form-1-days": ["sun"], "form-1-start": "01:00", "form-1-end": "02:00"})
    assert "Paused 00:00–06:00" in client.get(path).text
    save({"form-0-days": []})
    assert fresh(queue).schedule.windows == [{"days": ["sun"], "start": "01:00", "end": "02:00"}]


def test_ticked_items_move_from_the_items_page(client, queue):
    item, target = add(queue), QueueFactory(name="target")
    page = client.post("/items/bulk", {"kind": "move", "keys": item.key}, follow=True)

    assert f'<option value="{target.uuid}">target<' in page.text
    client.post(f"{page.request['PATH_INFO']}/confirm", {"total": 1, "to": target.uuid})
    assert fresh(item).queue == target
