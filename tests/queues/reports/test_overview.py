from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from queues.engine import clock, locked, performers, stalls
from queues.models import Alert, Queue
from queues.models.delivery import Delivery
from queues.outbound import outbox
from queues.reports.backlog import MINUTE, floor
from tests.driver import add, add_many, fresh
from tests.factories import FolderFactory, MembershipFactory, QueueFactory


@pytest.fixture
def hidden(db):
    return QueueFactory(name="Salaries", folder=FolderFactory(path="People"))


def troubles(api):
    return [(trouble["kind"], trouble["queue"]) for trouble in api.get("/overview").json()["trouble"]]


def test_an_unused_install_offers_the_sample_batch_to_those_who_may_run_it(queue, driver, client_as):
    assert "Run the sample batch" not in client_as("operator").get("/").text
    Queue.objects.update(is_default=True)
    assert 'action="/batches/sample"' in client_as("operator").get("/").text
    assert "Run the sample batch" not in client_as("viewer").get("/").text
    assert "Upkeep is not running." in client_as("viewer").get("/").text
    add(queue)
    stalls.beat()
    page = client_as("operator").get("/").text
    assert "Run the sample batch" not in page
    assert "Everything is fine." in page
    driver.fail_all()
    assert ">1 failure</a> needs review." in client_as("operator").get("/").text


def test_each_kind_of_trouble_shows_to_the_queues_members_only(queue, hidden, driver, api_as, client_as):
    for each in (queue, hidden):
        add_many(each, 5)
        driver.fail_all()
        api_as("admin").post("/overview/pause", {"queues": [each.code]})
        add(each, due_at=clock.now() - MINUTE)
        outbox.send(each, "http://127.0.0.1:9/", "batch.completed", {})
    Delivery.objects.update(failures=1)

    kinds = ("held", "failures", "overdue", "webhooks")
    assert troubles(api_as("viewer")) == [(kind, "invoices") for kind in kinds]
    assert api_as("viewer").get("/overview").json()["counts"]["failed"] == 5
    assert "Salaries" not in client_as("viewer").get("/").text
    assert api_as("performer").get("/overview").json()["queueCount"] == 0


def test_a_steady_share_of_failures_is_not_rising(queue, driver, api_as, advance):
    def run_with_a_fifth_failing():
        add_many(queue, 5)
        driver.fail_all()
        add_many(queue, 20)
        driver.complete_all()

    run_with_a_fifth_failing()
    assert troubles(api_as("viewer")) == [("failures", "invoices")]
    advance(minutes=20)
    run_with_a_fifth_failing()
    assert troubles(api_as("viewer")) == []


def test_a_row_has_the_oldest_wait_and_the_time_to_empty(queue, driver, api_as, advance):
    advance(seconds=(floor(clock.now()) + MINUTE - clock.now()).total_seconds() + 40)
    add_many(queue, 30)
    driver.complete(driver.claim())
    advance(seconds=90)
    [row] = api_as("viewer").get("/overview").json()["queues"]["items"]
    assert row["oldestWaitMs"] == pytest.approx(90_000, rel=0.3)
    assert row["timeToEmptyMs"] == pytest.approx(2 * row["oldestWaitMs"])
    assert row["endedPerMinute"][-3:] == [10, 0, 0]


def test_more_queues_take_more_pages_and_no_more_queries(queue, driver, api_as, client_as):
    client = client_as("operator")

    def queries():
        with CaptureQueriesContext(connection) as seen:
            client.get("/")
        return len(seen)

    add(queue)
    client.get("/")
    few = queries()
    for number in range(55):
        add(QueueFactory(name=f"Region {number:02}"))
    assert queries() == few

    api = api_as("viewer")
    second = api.get(f"/overview?cursor={api.get('/overview').json()['queues']['next']}").json()["queues"]
    assert ([row["name"] for row in second["items"]][:1], second["next"]) == (["Region 49"], None)
    assert len(api.get("/overview?search=region+0").json()["queues"]["items"]) == 10


def test_several_queues_pause_and_resume_together_or_not_at_all(queue, hidden, member, client_as, api_as):
    child, operator = QueueFactory(parent=queue), member("operator")
    client, api = client_as(operator), api_as(operator)
    assert api.post("/overview/pause", {"queues": ["invoices", "salaries"]}).status_code == 404
    MembershipFactory(user=operator, folder=hidden.folder, role="viewer")
    assert client.post("/overview/pause", {"queues": ["invoices", "salaries"]}).status_code == 403
    assert not Queue.objects.exclude(paused_at=None).exists()

    client.post("/overview/pause", {"queues": ["invoices", child.code], "reason": "Month end"})
    assert (fresh(queue).pause_reason, fresh(child).holds) == ("Month end", ["manual", "parent"])
    page = client.post("/overview/resume", {"queues": [child.code]}, follow=True).text
    assert "A schedule or a parent still holds 1 queue." in page
    resumed = api.post("/overview/resume", {"queues": [child.code, "invoices"]}).json()["items"]
    assert [row["holds"] for row in resumed] == [[], []]


def test_workers_show_only_the_work_that_the_reader_may_see(
    queue, hidden, driver, member, api_as, client_as, advance
):
    add_many(queue, 2)
    add_many(hidden, 3)
    driver.claim()
    add(hidden, trigger_id=None)
    with locked(hidden) as ledger:
        performers.claim_items(ledger, hidden, member("performer", "People", username="robot").pk, 1, 60_000)

    everything, own = (api_as(role).get("/workers").json() for role in ("admin", "viewer"))
    assert (everything["slotsInUse"], everything["performers"][0]["name"]) == (5, "robot")
    assert (own["slotsInUse"], own["performers"], own["performersSeen"]) == (2, [], [])
    assert [load["queue"] for load in own["workers"][0]["running"]] == ["invoices"]
    assert "Salaries</a> × 3" in client_as("admin").get("/workers").text
    assert "Salaries" not in client_as("viewer").get("/workers").text
    assert api_as("performer").get("/workers").json()["workers"] == []
    advance(seconds=11)
    assert api_as("admin").get("/workers").json()["workers"][0]["status"] == "silent"


def test_prometheus_needs_a_token_and_reads_only_its_queues(queue, hidden, driver, api_as, client_as):
    add_many(queue, 3, due_at=clock.now() - timedelta(hours=1))
    driver.claim(1)
    assert client_as("admin").get("/metrics").status_code == 401

    text = api_as("viewer").client.get("/metrics").text
    samples = {
        (sample.name.removeprefix("queue_control_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["items", "invoices", "ready"] == samples["overdue_items", "invoices"] == 2
    assert samples["attempts_started_total", "invoices"] == samples[("workers",)] == 1
    assert "salaries" not in text


def test_an_alert_is_not_listed_beside_the_trouble_that_it_reports(queue, api_as):
    now = clock.now()
    add(queue, due_at=now - MINUTE)
    Queue.objects.update(breaker_opened_at=now)
    for kind in ("breaker", "overdue", "ready"):
        Alert.objects.create(queue=queue, kind=kind, began_at=now, fired_at=now)

    found = api_as("viewer").get("/overview").json()["trouble"]
    assert [trouble["title"] for trouble in found] == ["Alert: Ready items", "Held", "Overdue"]
