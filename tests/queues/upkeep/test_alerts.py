from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network
from threading import Barrier

import pytest
from django.db import connection

from queues import codec
from queues.access.actor import Actor
from queues.engine import clock, stalls
from queues.inputs.alerts import AlertRuleInput
from queues.models import Item, Queue, Worker
from queues.models.alert import Alert, AlertEmail, AlertRule
from queues.models.delivery import Delivery
from queues.operations.alerts import set_alert_rule
from queues.operations.control import pause_queue, resume_queue
from queues.upkeep.alert_emails import send_alert_emails
from queues.upkeep.alerts import check_alerts
from tests.driver import add, add_many
from tests.factories import FolderFactory, QueueFactory
from tests.mail_server import MailServer

HOOK = "http://127.0.0.1:9/hook"


@pytest.fixture(autouse=True)
def site(settings):
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.0/8")]
    settings.QC_PUBLIC_URL = "https://console.example"


@pytest.fixture
def mail(settings):
    with MailServer() as server:
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
        settings.QC_EMAIL_URL = f"smtp://127.0.0.1:{server.port}"
        yield server


def set_rule(queue, kind, **values):
    return set_alert_rule(Actor.system(), queue.code, kind, AlertRuleInput(**values))


def firing():
    check_alerts()
    return sorted(Alert.objects.firing().values_list("kind", flat=True))


def bodies():
    return [codec.decode(delivery.stored_body) for delivery in Delivery.objects.order_by("pk")]


def test_an_alert_fires_once_and_clears_once(queue, driver):
    set_rule(queue, "ready", threshold=2, webhook_url=HOOK)
    add_many(queue, 2)
    assert firing() == []
    add(queue)
    assert firing() == firing() == ["ready"]
    driver.complete_all()
    assert firing() == firing() == []

    fired, cleared = bodies()
    assert (fired["type"], cleared["type"]) == ("alert.fired", "alert.cleared")
    assert fired["data"]["id"] == cleared["data"]["id"]
    assert fired["data"]["message"] == "3 items are ready, above the threshold of 2."
    assert fired["data"]["url"] == "https://console.example/queue-control?queue=invoices"


@pytest.mark.django_db(transaction=True)
def test_several_upkeep_processes_fire_and_clear_it_once(queue, driver):
    def check_together():
        barrier = Barrier(4)

        def check(_):
            barrier.wait()
            try:
                check_alerts()
            finally:
                connection.close()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check, range(4)))

    Queue.objects.update(is_default=True)
    set_rule(queue, "ready", threshold=0, webhook_url=HOOK, trigger_id=queue.trigger.name)
    add(queue)
    check_together()
    assert Item.objects.filter(queue__name="Alert runs").count() == 1
    driver.complete_all()
    check_together()
    assert [body["type"] for body in bodies()] == ["alert.fired", "alert.cleared"]


def test_a_condition_that_ends_too_soon_leaves_no_trace(queue, driver, advance):
    set_rule(queue, "ready", threshold=0, for_ms=5000, webhook_url=HOOK)
    add(queue)
    assert firing() == []
    driver.complete_all()
    advance(seconds=6)
    assert firing() == []
    assert not Alert.objects.exists()
    assert bodies() == []


def test_turning_a_rule_off_clears_its_alert(queue, driver):
    set_rule(queue, "ready", threshold=0)
    add(queue)
    assert firing() == ["ready"]
    set_rule(queue, "ready", enabled=False)
    assert firing() == []


def test_oldest_wait_and_overdue_follow_the_clock(queue, driver, advance):
    set_rule(queue, "oldest-wait", threshold=60_000)
    set_rule(queue, "overdue")
    set_rule(queue, "no-worker", enabled=False)
    add(queue, due_at=clock.now() + timedelta(seconds=30))
    assert firing() == []
    advance(seconds=31)
    assert firing() == ["overdue"]
    advance(seconds=30)
    assert firing() == ["oldest-wait", "overdue"]


def test_a_failure_rate_needs_ten_endings_and_clears_when_they_age(queue, driver, advance):
    set_rule(queue, "failure-rate", threshold=50)
    add_many(queue, 9)
    driver.fail_all()
    assert firing() == []
    add(queue)
    driver.complete_all()
    assert firing() == ["failure-rate"]
    advance(minutes=17)
    assert firing() == []


def test_no_worker_is_on_by_default_where_work_waits_for_one(queue, driver, advance):
    QueueFactory(name="Idle")
    add(QueueFactory(name="For performers", trigger=None))
    add(queue)
    advance(seconds=11)
    assert firing() == []
    advance(seconds=31)
    assert firing() == ["no-worker"]
    assert Alert.objects.get().queue == queue
    assert not AlertRule.objects.exists()
    Worker.objects.update(heartbeat_at=clock.now())
    assert firing() == []


def test_time_in_which_upkeep_was_down_does_not_count(queue, advance):
    add(queue)
    stalls.beat()
    assert firing() == []
    advance(hours=8)
    stalls.beat()
    assert firing() == []


def test_an_open_breaker_starts_a_trigger_that_runs_although_the_queue_is_held(queue, driver):
    set_rule(queue, "breaker", trigger_id=queue.trigger.name)
    add_many(queue, 40)
    driver.fail_all(kind="application")
    pause_queue(Actor.system(), queue.code)
    assert firing() == ["breaker"]

    [claim] = driver.claim()
    run = Item.objects.get(pk=claim.item_id)
    assert (run.queue.name, run.trigger) == ("Alert runs", queue.trigger)
    assert (run.content["kind"], run.content["queue"]) == ("breaker", "invoices")
    resume_queue(Actor.system(), queue.code)
    assert firing() == []
    assert run.queue.items.count() == 1


def test_a_trigger_starts_in_the_queues_own_folder_whatever_is_shared_with_it(queue, driver):
    QueueFactory(name="Alert runs", folder=FolderFactory(path="Other")).shared_with.add(queue.folder)
    set_rule(queue, "ready", threshold=0, trigger_id=queue.trigger.name)
    add(queue)
    check_alerts()
    assert Item.objects.exclude(queue=queue).get().queue.folder == queue.folder


def test_in_slack_a_queues_name_stays_text(driver):
    queue = QueueFactory(name="<!channel> & co", code="co")
    set_rule(queue, "ready", threshold=0, webhook_url=HOOK, webhook_format="slack")
    add(queue)
    check_alerts()
    assert bodies()[0]["text"].startswith("Firing: Ready items in &lt;!channel&gt; &amp; co\n1 item is ready")


def test_emails_outlast_a_busy_mail_server_and_keep_their_order(queue, driver, mail, advance, client_as):
    set_rule(queue, "ready", threshold=0, emails=["oncall@example.com"])
    add(queue)
    check_alerts()
    mail.busy = True
    AlertEmail.objects.update(failures=10)  # So that the next try is far off.
    send_alert_emails()
    assert "Busy" in client_as("viewer").get("/alerts").text

    mail.busy = False
    driver.complete_all()
    check_alerts()
    send_alert_emails()
    assert mail.messages == []
    advance(hours=1)
    send_alert_emails()
    send_alert_emails()
    assert [(message["To"], message["Subject"]) for message in mail.messages] == [
        ("oncall@example.com", "Firing: Ready items in Invoices"),
        ("oncall@example.com", "Cleared: Ready items in Invoices"),
    ]
    assert not AlertEmail.objects.exists()
