"""Real workers are killed, frozen, crashed and stopped."""

import threading
import time
from datetime import timedelta

import psutil
import pytest

from tests.faults.live import LiveQueue
from tests.harness import wait_until
from tests.harness.process import is_alive
from tests.recording_server import RecordingServer, Reply


@pytest.fixture
def server():
    with RecordingServer() as server:
        yield server


def has_ended(pid_file):
    pid = int(pid_file.read_text())
    return not psutil.pid_exists(pid) or not is_alive(psutil.Process(pid))


def test_a_killed_workers_queue_goes_on_and_a_long_live_run_is_left_alone(make_stack, setup, server):
    stack = make_stack(setup)
    stack.start_parts(workers=1)
    server.reply("/", Reply(until=threading.Event()), Reply(delay=15), Reply())
    queue = LiveQueue(stack, server.url(), concurrencyLimit=1)
    first, second = queue.add_many(2)
    server.wait_for(1)
    stack.workers[0].kill()
    stack.start_worker()

    queue.wait_for_counts(completed=2)
    assert (queue.item(first)["attempt"], queue.item(second)["attempt"]) == (2, 1)
    assert [request.headers["X-Attempt"] for request in server.requests] == ["1", "2", "1"]
    assert len({request.headers["Idempotency-Key"] for request in server.requests[:2]}) == 1
    stack.run("verify")


def test_a_thawed_worker_cannot_overwrite_the_new_attempt(make_stack, server):
    stack = make_stack("services")
    stack.start_parts(workers=1)
    late, current = threading.Event(), threading.Event()
    server.reply("/", Reply(json="late", until=late), Reply(json="current", until=current), Reply())
    queue = LiveQueue(stack, server.url(), concurrencyLimit=1)
    key, _ = queue.add_many(2)
    server.wait_for(1)
    stack.workers[0].freeze()
    stack.start_worker()
    server.wait_for(2)

    late.set()
    stack.workers[0].thaw()
    assert stack.workers[0].stop() == 0  # It reports what it has before it ends.
    assert (queue.counts()["active"], queue.counts()["completed"], len(server.requests)) == (1, 0, 2)
    current.set()
    queue.wait_for_counts(completed=2, active=0)
    assert queue.item(key)["result"] == "current"
    stack.run("verify")


def test_an_item_that_crashes_its_process_fails_alone(make_stack, setup):
    stack = make_stack(setup)
    stack.start_parts(workers=0)
    queue = LiveQueue(stack)
    neighbours = queue.add_many(3, "nap", seconds=0.2)
    culprit = queue.add("crash")
    stack.start_worker()

    assert queue.wait_for(culprit, "failed")["error"]["kind"] == "stalled"
    assert [queue.wait_for(key, "completed")["attempt"] for key in neighbours] == [3, 3, 3]
    assert queue.item(culprit)["attempt"] == 3
    stack.run("verify")


def test_runs_past_their_timeout_are_really_stopped_and_heartbeats_outlast_any_trigger(make_stack, tmp_path):
    stack = make_stack("services")
    stack.start_parts(workers=1)
    queue = LiveQueue(stack)
    neighbour = queue.add("nap", seconds=2)
    keys = {name: queue.add(name, path=str(tmp_path / name)) for name in ("never-exit", "never-return")}
    for name, key in keys.items():
        assert queue.wait_for(key, "failed")["error"]["kind"] == "timeout"
        assert has_ended(tmp_path / name)
    assert queue.wait_for(neighbour, "completed")["attempt"] == 1
    assert queue.wait_for(queue.add("hog-the-interpreter", seconds=6), "completed")["attempt"] == 1


def test_a_clean_shutdown_finishes_what_it_can_and_gives_back_the_rest(make_stack, setup, server, tmp_path):
    stack = make_stack(setup, env={"QC_SHUTDOWN_GRACE": "2"})
    stack.start_parts(workers=0)
    server.reply("/", Reply(until=threading.Event()), Reply())
    queue = LiveQueue(stack, server.url())
    queue.api.put(
        f"{queue.path}/stall-config", {"enabled": False, "stallInterval": 0, "maxStalls": 0, "gracePeriod": 0}
    )
    quick, slow = (queue.add("wait-for-file", path=str(tmp_path / name)) for name in ("quick", "slow"))
    request = queue.add()
    worker = stack.start_worker()
    server.wait_for(1)

    worker.popen.terminate()
    (tmp_path / "quick").touch()
    assert worker.wait() == 0
    assert [queue.item(key)["state"] for key in (quick, slow, request)] == ["completed", "ready", "ready"]
    assert "Traceback" not in worker.log
    (tmp_path / "slow").touch()
    stack.start_worker()
    queue.wait_for_counts(completed=3)


def test_three_workers_keep_to_a_rate_limit_after_idling_and_a_resume(make_stack, setup):
    stack, window = make_stack(setup), timedelta(seconds=2)
    stack.start_parts(workers=1, processes=3, slots=2)
    queue = LiveQueue(stack, triggerId="echo")
    queue.api.put(f"{queue.path}/rate-limit", {"limit": 5, "duration": 2000})
    queue.add_many(3)
    queue.wait_for_counts(completed=3)
    time.sleep(window.seconds * 1.5)
    queue.add_many(16)
    wait_until(lambda: queue.counts()["completed"] >= 8)
    queue.api.post(f"{queue.path}/pause")
    time.sleep(window.seconds * 0.5)
    queue.api.post(f"{queue.path}/resume")

    queue.wait_for_counts(completed=19)
    starts = queue.start_times()
    assert all(sixth - first > window for first, sixth in zip(starts, starts[5:], strict=False))
