"""The product as users run it, with every commit flushed to disk."""

import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager

from tests.harness.servers import Postgres, Redis
from tests.harness.stack import Stack

SETUPS = ("PostgreSQL", "SQLite")


@contextmanager
def installed(setup):
    with ExitStack() as cleanup:
        servers = {}
        if setup == "PostgreSQL":
            servers["postgres"] = cleanup.enter_context(Postgres(durable=True))
            servers["redis"] = cleanup.enter_context(Redis())
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="queue-control-bench-"))
        yield cleanup.enter_context(Stack(folder, **servers))


def new_queue(stack, trigger, limit=100, **fields):
    body = {"name": uuid.uuid4().hex[:12], "triggerId": trigger, "concurrencyLimit": limit, **fields}
    return f"/queues/{stack.api.post('/queues', body)['code']}"


def invoice_row(number):
    return {"Invoice": f"INV-{number}", "Vendor": f"Vendor {number % 97}", "Amount": f"{number % 5000}.50"}


def upload(stack, queue, count):
    """Returns the seconds from sending the file until every row is an item."""
    return time_upload(stack, queue, count)[1]


def time_upload(stack, queue, count):
    """The seconds until the file is accepted, with every row on disk, and until every row is an item."""
    lines = [",".join(invoice_row(0)), *(",".join(invoice_row(number).values()) for number in range(count))]
    file = "\n".join(lines).encode()
    started = time.perf_counter()
    batch = stack.api.call("POST", f"{queue}/batches", files={"file": ("invoices.csv", file)})
    seconds = []
    for is_reached in (lambda b: b["runsRequested"] or b["error"], lambda b: not b["importing"]):
        while not is_reached(batch):
            time.sleep(0.1)
            batch = stack.api.get(f"/batches/{batch['id']}")
        seconds.append(time.perf_counter() - started)
    assert batch["runsRequested"] == count, batch
    return seconds


def time_runs(stack, queue, count):
    """Resumes a paused queue until `count` more have completed. Returns their rate a second."""
    before = stack.api.get(f"{queue}/counts")["completed"]
    stack.api.post(f"{queue}/resume")
    started = time.perf_counter()
    while (done := stack.api.get(f"{queue}/counts")["completed"] - before) < count:
        spent = time.perf_counter() - started
        assert spent < 300, stack.api.get(f"{queue}/counts")
        # Asking takes a core too, so ask seldom until the end is near.
        time.sleep(min(max(spent / (done or 1) * (count - done) / 2, 0.02), 0.5))
    rate = done / (time.perf_counter() - started)
    stack.api.post(f"{queue}/pause")
    return rate
