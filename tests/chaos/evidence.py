"""What the product says at the end, read over REST, beside what the witness saw."""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from tests.chaos.load import QUEUES


class Said(NamedTuple):
    state: str
    attempt: int
    serial: int | None
    started: str | None


class Evidence:
    def __init__(self, client, witness, load, performers, faults):
        self.tolerance = load.tolerance
        self.load, self.performers, self.thaws = load, performers, faults.worker_thaws
        self.runs, self.hooks = witness.runs, witness.hooks
        self.counts = {queue: client.get(f"/queues/{queue}/counts") for queue in QUEUES}
        self.batches = {batch["id"]: batch for batch in client.each("/batches")}
        self.items, self.listed, self.doubled = {}, {queue: Counter() for queue in QUEUES}, []
        for queue in QUEUES:
            for item in client.each(f"/queues/{queue}/items"):
                if (name := item["content"]["name"]) in self.items:
                    self.doubled.append(name)
                serial = (item["result"] or {}).get("run")
                self.items[name] = Said(item["state"], item["attempt"], serial, item["started"])
                self.listed[queue][item["state"]] += 1

    def names_in(self, queue):
        return [name for name, its_queue in self.load.accepted.items() if its_queue == queue]

    def state(self, name):
        return self.items[name].state if name in self.items else "missing"

    def winner(self, name):
        """The run whose result the item holds. Its claim stood from its arrival to its answer."""
        serial = self.items[name].serial if name in self.items else None
        return next((run for run in self.runs[name] if run.serial == serial), None)

    def prompt_arrivals(self, queue):
        """A worker that froze between a claim and its request sends that request when it thaws."""
        times = (run.arrived for name in self.names_in(queue) for run in self.runs[name])
        return sorted(time for time in times if not self._follows_thaw(time))

    def longest_claim_to_request(self):
        """Only a figure: it trusts the product's own record of the claim."""
        return max(
            (
                run.arrived - datetime.fromisoformat(self.items[name].started).timestamp()
                for queue in ("rated", "paused")
                for name in self.names_in(queue)
                if (run := self.winner(name)) and not self._follows_thaw(run.arrived)
            ),
            default=0,
        )

    def _follows_thaw(self, time):
        return any(began <= time <= ended + self.tolerance for began, ended in self.thaws)
