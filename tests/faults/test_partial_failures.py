"""One process of a command dies or freezes, and the others go on."""

import threading

import psutil
import pytest
from django.db import transaction

from queues.engine import sql, stalls, steps
from queues.models import ItemGroup, Queue
from tests.driver import add_group
from tests.faults.live import LiveQueue
from tests.harness import wait_until
from tests.harness.process import is_alive
from tests.recording_server import RecordingServer, Reply


def pool_process(worker):
    [process] = psutil.Process(worker.pid).children()
    return process


def test_a_worker_process_and_its_companion_leave_nothing_behind_when_either_is_killed(make_stack, tmp_path):
    stack = make_stack()
    stack.start_parts(workers=1)
    [worker], pid_file = stack.workers, tmp_path / "pid"
    with RecordingServer() as server:
        server.reply("/", Reply(until=threading.Event()), Reply(delay=5))
        queue = LiveQueue(stack, server.url())
        key = queue.add()
        server.wait_for(1)
        process = pool_process(worker)
        [companion] = process.children()
        companion.kill()
        # Without a heartbeat, every run longer than the stall interval would stall until it failed.
        assert queue.wait_for(key, "completed")["attempt"] == 2
        assert not is_alive(process)

    queue.add("outlast-the-worker", path=str(pid_file))
    command = psutil.Process(int(wait_until(lambda: pid_file.exists() and pid_file.read_text())))
    worker.popen.kill()
    wait_until(lambda: not is_alive(command), "the command to be ended")


def test_a_worker_that_loses_a_process_while_it_waits_for_the_broker_replaces_it(make_stack):
    stack = make_stack("services")
    stack.redis.stop()
    stack.start_parts(workers=1)
    [worker] = stack.workers
    worker.wait_for_log("Cannot connect to redis")
    pool_process(worker).kill()
    stack.redis.start()

    queue = LiveQueue(stack)
    queue.wait_for(queue.add("echo"), "completed")


def test_catching_up_a_group_that_another_process_has_dropped_is_no_error(queue):
    group = add_group(queue, 0)
    ItemGroup.objects.filter(pk=group.pk).delete()
    group.behind = True
    assert steps.bring_up_to_date(group)


@pytest.mark.parametrize(
    "take_lock", [lambda queue: sql.lock(Queue, [queue.pk]), lambda queue: stalls.beat()]
)
def test_postgres_ends_a_session_that_freezes_straight_after_taking_a_lock(queue, take_lock):
    if not sql.on_postgres():
        pytest.skip("SQLite has no server to end a session")
    with transaction.atomic():
        sql.run("SELECT set_config('idle_in_transaction_session_timeout', '0', true)")
        take_lock(queue)
        assert sql.run("SHOW idle_in_transaction_session_timeout") == [("15s",)]
