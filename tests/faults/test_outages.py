"""The broker and the database go away under load."""

import shutil
import threading
import time

import psycopg

from tests.faults.live import LiveQueue
from tests.harness import wait_until
from tests.recording_server import RecordingServer, Reply


def test_everything_accepted_finishes_through_restarts_and_a_lost_broker(make_stack, setup):
    stack = make_stack(setup)
    stack.start_parts(workers=1)
    with RecordingServer() as server:
        server.reply("/", delay=0.02)
        queue = LiveQueue(stack, server.url(), concurrencyLimit=5)
        queue.add_many(300)
        server.wait_for(20)
        assert stack.workers[0].stop() == 0
        if stack.redis:
            stack.redis.stop()
        else:
            shutil.rmtree(stack.data_dir / "broker")
        queue.add_many(20, late=True)
        stack.start_worker()
        if stack.redis:
            stack.redis.start()

        queue.wait_for_counts(completed=320)
        assert len(server.requests) == 320
    stack.run("verify")


def test_a_database_restart_stalls_no_live_run_and_leaks_no_connection(make_stack):
    stack = make_stack("services")
    stack.start_parts(workers=2)
    with RecordingServer() as server:
        release = threading.Event()
        server.reply("/long", Reply(until=release))
        server.reply("/short", delay=0.02)
        long, short = LiveQueue(stack, server.url("/long")), LiveQueue(stack, server.url("/short"))
        keys = long.add_many(3)
        short.add_many(1500)
        server.wait_for(3, "/long")
        server.wait_for(50, "/short")

        stack.postgres.stop()
        time.sleep(5)  # Longer than the stall interval.
        stack.postgres.start()
        wait_until(lambda: stack.api.http.get(f"{short.path}/counts").is_success)
        short.wait_for_counts(completed=1500)
        release.set()

        assert [long.wait_for(key, "completed")["attempt"] for key in keys] == [1, 1, 1]
        assert len(server.received("/short")) == 1500
    with psycopg.connect(stack.env["DATABASE_URL"]) as connection:
        [(count,)] = connection.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        )
    assert count < 30
    stack.run("verify")
