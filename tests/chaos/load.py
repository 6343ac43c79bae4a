"""The mixed load, and a record of everything that the product agreed to."""

import itertools
import time
from dataclasses import dataclass

CONCURRENCY = 8
RATE_LIMIT = 100
RATE_WINDOW_SECONDS = 5
# How long a pause is watched, once the tolerance has passed.
PAUSE_SECONDS = 2
BATCH_ROWS = 1000
# A file of this many padded rows is too large for a request, so upkeep reads it from storage.
LARGE_ROWS, PADDING = 120, "x" * 100_000
QUEUES = {
    "batches": {"concurrencyLimit": 150},
    "stopped": {"concurrencyLimit": 5},
    "limited": {"concurrencyLimit": CONCURRENCY},
    "rated": {"concurrencyLimit": 50},
    "paused": {},
    "slow": {"concurrencyLimit": 40},
    "children": {"encrypted": True},
    "parents": {},
}


@dataclass
class Batch:
    queue: str
    rows: list[str]
    # None if the reply was lost. Then all of its rows run, or none.
    id: str | None = None


class Load:
    """Each method of `rounds` is one round of a caller, which is repeated on a thread of its own."""

    def __init__(self, client, witness, *, calm, tolerance):
        self.client, self.witness, self.calm, self.tolerance = client, witness, calm, tolerance
        self.accepted = {}  # An item's name: its queue.
        self.batches = {}
        self.flows = {}  # A parent's name: its children's.
        self.canceled = set()
        self.unsafe_deletes = []
        self.pauses = []
        self._numbers = itertools.count()

    def prepare(self):
        for name, timeout in (("quick", 30_000 if self.calm else 3000), ("patient", 30_000)):
            trigger = {"name": name, "url": f"{self.witness.url}/run", "timeoutMs": timeout}
            self.client.must("POST", "/triggers", trigger)
        for code, fields in QUEUES.items():
            retries = {"maxRetries": 0 if self.calm else 50, "retryDelayMs": 100, "breakerThreshold": None}
            self.client.must("POST", "/queues", {"name": code, "code": code, **retries, **fields})
            interval, most = (30_000, 1) if self.calm else (3000, 5)
            stalls = {"enabled": True, "stallInterval": interval, "maxStalls": most, "gracePeriod": 0}
            self.client.must("PUT", f"/queues/{code}/stall-config", stalls)
        rate = {"limit": RATE_LIMIT, "duration": RATE_WINDOW_SECONDS * 1000}
        self.client.must("PUT", "/queues/rated/rate-limit", rate)

    def rounds(self):
        """Each caller, with the seconds between its rounds."""
        return {
            self.add_rated: 12,
            self.add_limited: 2,
            self.add_steadily: 1,
            self.add_flow: 1,
            self.cancel_flow: 5,
            self.pause: 3,
            self.stop_batch: 10,
            self.start_large_batch: 120,
        }

    def add(self, queue, plans, trigger="quick", **fields):
        """Returns the new items' keys by name."""
        names = [self._name("item") for _ in plans]
        items = [
            {"content": {"name": name, "plan": plan}, "triggerId": trigger, **fields}
            for name, plan in zip(names, plans, strict=True)
        ]
        reply = self.client.once(f"/queues/{queue}/items/bulk", {"items": items})
        self.accepted |= dict.fromkeys(names, queue)
        return dict(zip(names, reply["keys"], strict=True))

    def add_rated(self, random):
        self.add("rated", ["ok"] * (RATE_LIMIT * 3 // 2))

    def add_limited(self, random):
        self.add("limited", ["brief"] * 30)
        self.add("limited", ["ok"] * 4 + ([] if self.calm else ["late"]), trigger=None)

    def add_steadily(self, random):
        self.add("slow", ["slow"] * 6, trigger="patient")
        self.add("paused", ["ok"] * 10)

    def add_flow(self, random):
        children = self.add("children", self._plans(random, 2, odd=0.5))
        children |= self.add("limited", ["brief"])
        [parent] = self.add("parents", ["ok"], dependsOn=list(children.values()))
        self.flows[parent] = list(children)

    def cancel_flow(self, random):
        [(child, key)] = self.add("children", ["ok"], deferDate="2999-01-01T00:00:00Z").items()
        [parent] = self.add("parents", ["ok"], dependsOn=[key])
        if self.client.call("DELETE", f"/items/{key}").status_code != 409:
            self.unsafe_deletes.append(child)
        self.client.call("DELETE", f"/items/{key}", params={"withDependents": "true"})
        self.canceled |= {child, parent}

    def pause(self, random):
        self.client.must("POST", "/queues/paused/pause")
        answered = time.time()
        time.sleep(self.tolerance + PAUSE_SECONDS)
        self.pauses.append((answered, time.time()))
        self.client.must("POST", "/queues/paused/resume")

    def start_batch(self, random):
        return self._start_batch("batches", self._plans(random, BATCH_ROWS, odd=0.01))

    def start_large_batch(self, random):
        self._start_batch("batches", ["ok"] * LARGE_ROWS, PADDING)

    def stop_batch(self, random):
        if batch_id := self._start_batch("stopped", ["brief"] * 100):
            time.sleep(random.random())
            self.client.must("POST", f"/batches/{batch_id}/stop")

    def _start_batch(self, queue, plans, padding=""):
        name = self._name("batch")
        batch = self.batches[name] = Batch(queue, [f"{name}-{row}" for row in range(len(plans))])
        rows = "".join(f"{row},{plan},{padding}\n" for row, plan in zip(batch.rows, plans, strict=True))
        query = "?refuse-first" if len(self.batches) % 3 == 0 else ""
        reply = self.client.call(
            "POST",
            f"/queues/{queue}/batches",
            repeatable=False,
            data={"triggerId": "quick", "onDoneWebhookUrl": f"{self.witness.url}/hook/{name}{query}"},
            files={"file": (f"{name}.csv", f"name,plan,padding\n{rows}".encode())},
        )
        # A 409 says that a freeze outlasted the reader's lease.
        if reply is not None and reply.status_code != 409:
            assert reply.is_success, reply.text
            batch.id = reply.json()["id"]
            self.accepted |= dict.fromkeys(batch.rows, queue)
        return batch.id

    def accept_what_began(self):
        """A batch whose reply was lost counts as accepted once any of its rows has run."""
        for batch in self.batches.values():
            if batch.id is None and any(row in self.witness.runs for row in batch.rows):
                self.accepted |= dict.fromkeys(batch.rows, batch.queue)

    def accepted_batches(self):
        return {name: batch for name, batch in self.batches.items() if batch.rows[0] in self.accepted}

    def _plans(self, random, count, *, odd):
        plans = ["bad"] if self.calm else ["bad", "flaky", "throttled"]
        return [random.choice(plans) if random.random() < odd else "ok" for _ in range(count)]

    def _name(self, kind):
        return f"{kind}{next(self._numbers)}"
