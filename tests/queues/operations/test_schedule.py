from datetime import UTC, datetime, timedelta

import pytest

from queues.engine import clock, holds, locked
from queues.models.schedule import DAYS, Schedule
from queues.upkeep.schedules import follow_schedules
from tests.driver import add, fresh
from tests.factories import QueueFactory

PATH = "/queues/invoices/schedule"


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def window(days, start, end):
    return {"days": days.split(), "start": start, "end": end}


# In 2040 Berlin's clocks go forward on 25 March and back on 28 October, each at 01:00 UTC.
@pytest.mark.parametrize(
    ("pause", "changes"),
    [
        (window("sat", "22:00", "06:00"), ["2040-03-24 21:00", "2040-03-25 04:00", "2040-03-31 20:00"]),
        (window("sat", "22:00", "06:00"), ["2040-10-27 20:00", "2040-10-28 05:00", "2040-11-03 21:00"]),
        (window("sun", "02:30", "04:00"), ["2040-03-25 01:00", "2040-03-25 02:00"]),
        (window("sun", "01:00", "02:30"), ["2040-03-25 00:00", "2040-03-25 01:00"]),
        (
            window("sun", "01:00", "02:30"),
            ["2040-10-27 23:00", "2040-10-28 00:30", "2040-10-28 01:00", "2040-10-28 01:30"],
        ),
    ],
    ids=["short night", "long night", "start is skipped", "end is skipped", "end comes twice"],
)
def test_the_hold_follows_the_wall_clock_across_midnight_and_clock_changes(
    api_as, queue, advance, pause, changes
):
    def go_to(moment):
        advance(seconds=(moment - clock.now()).total_seconds())
        follow_schedules()
        return fresh(queue).schedule_hold

    api = api_as("manager")
    go_to(utc(changes[0]) - timedelta(hours=12))
    api.put(PATH, {"timeZone": "Europe/Berlin", "windows": [pause]})
    for number, change in enumerate(map(utc, changes)):
        assert datetime.fromisoformat(api.get(PATH).json()["nextChange"]) == change
        assert go_to(change - timedelta(minutes=1)) is (number % 2 == 1)
        assert go_to(change) is (number % 2 == 0)


def test_the_next_change_passes_over_joined_windows_and_finds_far_blackouts():
    weekend = Schedule(
        time_zone="UTC", windows=[window("sat sun", "00:00", "00:00")], blackout_dates=["2040-03-26"]
    )
    far = Schedule(time_zone="Asia/Tokyo", blackout_dates=["2090-01-02"])
    always = Schedule(time_zone="UTC", windows=[window(" ".join(DAYS), "09:00", "09:00")])
    swallowed = Schedule(time_zone="Europe/Berlin", windows=[window("sun", "02:10", "02:40")])
    now = utc("2040-03-24 12:00")

    assert weekend.next_change(now) == utc("2040-03-27 00:00")
    assert far.next_change(now) == utc("2090-01-01 15:00")
    assert always.next_change(now) is None
    assert swallowed.next_change(now) == utc("2040-04-01 00:10")


def test_saving_holds_at_once_and_a_manual_resume_does_not_lift_it(api_as, queue, driver):
    api, child = api_as("manager"), QueueFactory(parent=queue)
    add(queue)
    assert api.put(PATH, {"windows": [window(" ".join(DAYS), "00:00", "24:00")]}).json()["paused"]
    with locked(queue, descendants=True) as ledger:
        holds.pause(ledger, queue, "operator")
        holds.resume(ledger, queue)

    assert (driver.claim(), fresh(queue).holds, fresh(child).holds) == ([], ["schedule"], ["parent"])
    api.delete(PATH)
    assert len(driver.claim()) == 1


@pytest.mark.parametrize(
    "body",
    [
        {"timeZone": "../etc"},
        {"windows": [window("", "01:00", "02:00")]},
        {"windows": [window("mon", "25:00", "02:00")]},
        {"blackoutDates": ["2040-02-30"]},
        {"blackoutDates": ["9999-12-31"]},
    ],
)
def test_a_bad_schedule_is_refused(api_as, queue, body):
    assert api_as("manager").put(PATH, body).status_code == 422
    assert not Schedule.objects.exists()


def test_only_a_manager_with_the_current_version_changes_the_schedule(api_as, queue):
    assert api_as("operator").put(PATH, {}).status_code == 403
    assert api_as("manager", "Legal").get(PATH).status_code == 404
    assert api_as("manager").put(PATH, {"version": 9}).json()["code"] == "stale_version"
