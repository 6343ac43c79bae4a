"""An embedded install whose data folder is a small tmpfs, mounted in a namespace of its own."""

import errno
import subprocess
import threading
from pathlib import Path

import pytest

from tests.faults.live import LiveQueue
from tests.harness import wait_until
from tests.harness.process import Process
from tests.harness.programs import find_program
from tests.recording_server import RecordingServer, Reply

MOUNT = 'mount -t tmpfs -o size=32m tmpfs "$0" && echo mounted && exec sleep 600'
INTEGRITY_CHECK = """
from django.db import connection
print(connection.cursor().execute("PRAGMA integrity_check").fetchall())
"""


def move_to_small_disk(stack):
    """Returns the data folder as it is seen from outside."""
    stack.data_dir.mkdir()
    unshare = [find_program("unshare", package="util-linux"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("This user may not create a mount namespace")
    holder = Process([*unshare, "sh", "-c", MOUNT, stack.data_dir], log_file=stack.folder / "mount.log")
    stack.processes.append(holder)
    holder.wait_for_log("mounted")
    enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials", "--wd"]
    stack.executable = [*enter, *stack.executable]
    return Path(f"/proc/{holder.pid}/root{stack.data_dir}")


def fill(path):
    with path.open("ab", buffering=0) as file, pytest.raises(OSError) as full:
        while True:
            file.write(bytes(4096))
    assert full.value.errno == errno.ENOSPC


def test_a_full_disk_refuses_new_work_and_loses_none_that_it_accepted(make_stack):
    stack = make_stack(empty=True)
    ballast = move_to_small_disk(stack) / "ballast"
    serve = stack.serve()
    with RecordingServer() as server:
        release = threading.Event()
        server.reply("/", Reply(json={"padding": "x" * 900_000}, until=release), Reply(until=release))
        queue = LiveQueue(stack, server.url(), concurrencyLimit=5)
        accepted = queue.add_many(20)
        server.wait_for(5)
        fill(ballast)

        # The write-ahead log has room of its own, so the first few may still fit.
        def add():
            reply = stack.api.http.post(f"{queue.path}/items", json={"content": {"padding": "x" * 200_000}})
            if reply.is_success:
                accepted.append(reply.json()["key"])
            return reply.is_error and reply

        refusals = [wait_until(add, "a refusal")]
        rows = b"a,b\n" + (b"1," + b"x" * 50_000 + b"\n") * 220
        for size in (40 * 50_003 + 4, len(rows)):  # One is read in the request, and one is stored first.
            upload = {"file": ("rows.csv", rows[:size])}
            refusals.append(stack.api.http.post(f"{queue.path}/batches", files=upload))
        assert [(reply.status_code, reply.json()["code"]) for reply in refusals] == [(503, "disk_full")] * 3
        assert "disk is full" in refusals[0].json()["message"]

        release.set()
        serve.wait_for_log("A turn failed")
        assert sum(queue.counts().values()) == len(accepted)

        ballast.unlink()
        accepted.append(queue.add())
        queue.wait_for_counts(completed=len(accepted))
        assert sorted(request.headers["Idempotency-Key"] for request in server.requests) == sorted(accepted)
    assert stack.api.get("/batches")["items"] == []
    stack.run("verify")
    assert "[('ok',)]" in stack.run("shell", "--command", INTEGRITY_CHECK).stdout
