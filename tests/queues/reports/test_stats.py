from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from queues.access.actor import Actor
from queues.engine import clock
from queues.inputs.stats import Period
from queues.models import Bucket, Item, Priority, Span
from queues.reports.backlog import floor
from queues.reports.stats import DAY, HOUR, queue_stats
from queues.upkeep.buckets import forget_minutes
from tests.driver import Driver, add, add_many
from tests.factories import FolderFactory, QueueFactory


def iso(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def test_stats_count_outcomes_and_times_and_outlast_the_items(queue, api_as, advance):
    driver = Driver()
    add_many(queue, 10, due_at=clock.now())
    advance(seconds=20)
    claims = driver.claim()
    advance(seconds=100)
    driver.complete(claims[:6])
    driver.fail(claims[6:8])
    driver.fail(claims[8:9], kind="application")
    advance(seconds=900)
    driver.fail(claims[9:], kind="timeout")
    Item.objects.all().delete()

    stats = api_as("viewer").get("/queues/invoices/stats").json()
    names = ("added", "total", "successful", "businessFailures", "applicationFailures", "otherFailures")
    assert [stats[name] for name in names] == [10, 10, 6, 2, 1, 1]
    assert (stats["endedLate"], stats["failuresByKind"]["timeout"]) == (10, 1)
    assert stats["meanHandlingMs"] == pytest.approx(190_000, rel=0.05)
    assert stats["p95HandlingMs"] == pytest.approx(1_000_000, rel=0.06)
    assert 20_000 <= stats["meanWaitingMs"] < 100_000
    assert sum(point["total"] for point in stats["series"]) == 10


def test_a_period_is_exact_to_the_minute_at_both_edges(queue, driver, api_as, advance):
    origin = floor(clock.now(), HOUR) + HOUR
    for minute in (9, 10, 59, 60, 300, 499, 500):
        advance(seconds=(origin + timedelta(minutes=minute, seconds=5) - clock.now()).total_seconds())
        add(queue)

    def added(first, last):
        start, end = (iso(origin + timedelta(minutes=minute)) for minute in (first, last))
        stats = api_as("viewer").get(f"/queues/invoices/stats?from={start}&to={end}").json()
        assert (stats["from"], stats["to"]) == (start, end)
        return stats["added"]

    assert [added(10, 500), added(10, 60), added(0, 10_000), added(61, 300)] == [5, 2, 7, 0]


def test_days_follow_the_readers_clock_across_summer_time(queue):
    empty = {"queue": queue, "span": Span.HOUR, "completed": 0, "failed": 0, "details": {}}
    for hour in (21, 22):
        Bucket.objects.create(start=datetime(2026, 3, 30, hour, tzinfo=UTC), added=hour, **empty)
    start = datetime(2026, 3, 26, tzinfo=UTC)
    with timezone.override("Europe/Berlin"):
        stats = queue_stats(Actor.system(), "invoices", Period(start=start, end=start + 7 * DAY))
    assert {point.start.day: point.added for point in stats.series if point.added} == {30: 21, 31: 22}


def test_overdue_counts_ready_items_of_every_priority_and_lane(queue, driver, api_as):
    past, future = clock.now() - HOUR, clock.now() + HOUR
    add(queue, due_at=past)
    driver.claim()
    for priority in Priority.values:
        for due_at in (past, future, None):
            add(queue, priority=priority, due_at=due_at)
    add(queue, due_at=past, trigger_id=None)
    stats = api_as("viewer").get("/queues/invoices/stats").json()
    assert (stats["overdue"], stats["pending"], stats["running"]) == (4, 10, 1)


def test_a_folder_counts_subfolders_and_shared_queues_once(db, api_as, client_as):
    finance, payables = FolderFactory(path="Finance"), FolderFactory(path="Finance/Payables")
    shared = QueueFactory()
    shared.shared_with.add(finance, payables)
    elsewhere = [QueueFactory(folder=FolderFactory(path=path)) for path in ("finance/Other", "Financed")]
    for queue in (shared, QueueFactory(folder=payables), *elsewhere):
        add(queue)

    assert api_as("admin").get("/stats?folder=Finance").json()["added"] == 2
    assert api_as("viewer", "Financed").get("/stats").json()["added"] == 1
    assert api_as("manager", "Financed").get("/stats?folder=Finance").status_code == 404
    assert api_as("performer").get(f"/queues/{shared.code}/stats").status_code == 403
    assert client_as("viewer", "Financed").get(f"/stats?queue={shared.code}").status_code == 404


@pytest.mark.parametrize("query", ["from=2026-02-01&to=2026-01-01", "from=soon", "to=9999-01-01"])
def test_a_bad_period_is_refused(queue, api_as, query):
    assert api_as("viewer").get(f"/queues/invoices/stats?{query}").json()["code"] == "invalid"


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("range=1h", 200),
        ("first=1901-01-01&last=8000-01-01", 200),
        ("first=2026-02-01&last=2026-01-01", 422),
        ("first=0001-01-01&last=9999-12-31", 422),
    ],
)
def test_the_page_draws_any_period_or_says_what_is_wrong(queue, client_as, query, status):
    add(queue)
    reply = client_as("viewer").get(f"/stats?queue=invoices&{query}")
    assert (reply.status_code, "Items added" in reply.text) == (status, status == 200)


def test_old_minutes_are_dropped_and_their_stats_come_from_the_whole_hour(queue, driver, advance):
    add_many(queue, 3)
    driver.complete_all()
    ended = Bucket.objects.get(span=Span.MINUTE, completed=3).start
    moment = Period.model_validate({"from": ended, "to": ended + timedelta(seconds=1)})

    def seen():
        forget_minutes()
        stats = queue_stats(Actor.system(), queue.code, moment)
        return stats.successful, stats.end - stats.start, Bucket.objects.filter(span=Span.MINUTE).exists()

    advance(days=89)
    assert seen() == (3, timedelta(minutes=1), True)
    advance(days=2)
    assert seen() == (3, HOUR, False)
