"""One run: start the product, load it while faults strike, let it finish, and check the promises."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from tests.chaos import promises
from tests.chaos.client import Client
from tests.chaos.cluster import Cluster
from tests.chaos.evidence import Evidence
from tests.chaos.faults import Faults
from tests.chaos.load import BATCH_ROWS, CONCURRENCY, QUEUES, Load
from tests.chaos.people import Performers, Reviewer
from tests.chaos.witness import Witness
from tests.harness import wait_until

# The wait for the end gives up after this long without a new item. Webhooks' retries can be a minute apart.
FINISH_SECONDS = 150


@dataclass(kw_only=True)
class Plan:
    setup: str
    seed: int
    items: int
    faults: int
    seconds: float
    # The longest that a request may take to arrive after its claim, or after its worker's thaw.
    tolerance: float
    # Restart each process cleanly, in place of the faults.
    rolling: bool = False


@dataclass
class Result:
    breaches: dict[str, list[str]]
    figures: dict[str, object]


def run(plan, folder, source=None):
    with Witness() as witness, Cluster(plan.setup, folder, source) as cluster:
        cluster.start()
        client = Client(cluster.urls, cluster.token)
        with client.http:
            return _Run(plan, cluster, witness, client).play()


class _Run:
    def __init__(self, plan, cluster, witness, client):
        self.plan, self.cluster, self.witness, self.client = plan, cluster, witness, client
        self.load = Load(client, witness, calm=plan.rolling, tolerance=plan.tolerance)
        self.performers = Performers(client, witness, calm=plan.rolling)
        self.reviewer = Reviewer(client)
        self.faults = Faults(cluster, witness)
        self.faults_over, self.all_over = threading.Event(), threading.Event()

    def play(self):
        self.load.prepare()
        began = time.monotonic()
        with ThreadPoolExecutor(16) as pool:
            try:
                people = [(self.reviewer.review, 1), *[(self.performers.perform, 0.3)] * 2]
                staff = [pool.submit(self._repeat, *person, self.all_over) for person in people]
                callers = [pool.submit(self._start_batches)]
                callers += [
                    pool.submit(self._repeat, *caller, self.faults_over)
                    for caller in self.load.rounds().items()
                ]
                self._strike()
                self.items_under_faults = len(self.witness.runs)
                self.faults_over.set()
                for caller in callers:
                    caller.result()
                loaded = time.monotonic()
                self._let_finish()
            finally:
                self.faults_over.set()
                self.all_over.set()
        for person in staff:
            person.result()
        return self._judge(loaded - began, time.monotonic() - loaded)

    def _strike(self):
        try:
            if self.plan.rolling:
                wait_until(lambda: len(self.witness.runs) > BATCH_ROWS / 2, "the load")
                self.faults.restart_in_turn()
            else:
                every = self.plan.seconds / self.plan.faults
                self.faults.inject(Random(self.plan.seed), self.plan.faults, every, self.plan.items)
        finally:
            (self.cluster.folder / "faults.log").write_text("\n".join(self.faults.history))

    def _repeat(self, work, every, until):
        random = Random(f"{self.plan.seed} {work.__name__}")
        while not until.is_set():
            work(random)
            until.wait(every)

    def _start_batches(self):
        random, began, started = Random(self.plan.seed), time.monotonic(), 0
        # Ahead of the faults by a tenth, so that the last batch still meets some.
        every = 0.9 * self.plan.seconds * BATCH_ROWS / self.plan.items
        while started * BATCH_ROWS < self.plan.items and not self.all_over.is_set():
            started += bool(self.load.start_batch(random))
            time.sleep(max(began + started * every - time.monotonic(), 0))

    def _let_finish(self):
        """If it doesn't, the checks say what is missing."""
        seen, deadline = None, float("inf")
        while not self._is_finished() and time.monotonic() < deadline:
            if seen != len(self.witness.runs):
                seen, deadline = len(self.witness.runs), time.monotonic() + FINISH_SECONDS
            time.sleep(0.5)

    def _is_finished(self):
        self.load.accept_what_began()
        for name in self.load.accepted_batches():
            if not any(hook.taken for hook in promises.endings_of(self.witness.hooks[name])):
                return False
        return all(map(self._is_empty, QUEUES))

    def _is_empty(self, queue):
        counts = self.client.get(f"/queues/{queue}/counts")
        return sum(counts.values()) == counts["completed"] + counts["failed"] * (queue == "stopped")

    def _count_at_gate(self):
        """With more items than slots, and every request kept waiting: the active ones, and the requests."""
        self.load.add("limited", ["gated"] * 3 * CONCURRENCY, trigger="patient")
        with suppress(AssertionError):
            wait_until(lambda: self.witness.at_gate >= CONCURRENCY, timeout=20)
        counts = self.client.get("/queues/limited/counts")["active"], self.witness.at_gate
        self.witness.gate.set()
        with suppress(AssertionError):
            wait_until(lambda: self._is_empty("limited"), timeout=20)
        return counts

    def _judge(self, load_seconds, finish_seconds):
        at_gate = self._count_at_gate()
        seen = Evidence(self.client, self.witness, self.load, self.performers, self.faults)
        seen.active_at_gate, seen.running_at_gate = at_gate
        seen.verify = self.cluster.stack.run("verify", check=False)
        checks = dict(promises.PROMISES)
        if self.plan.rolling:
            checks["restarts cost no attempt"] = promises.restarts_cost_nothing
        breaches = {name: list(check(seen)) for name, check in checks.items()}
        breaches["every command is still running"] = [
            node.name for node in self.cluster.nodes if not node.process.running
        ]
        return Result(breaches, self._figures(seen, load_seconds, finish_seconds))

    def _figures(self, seen, load_seconds, finish_seconds):
        successes = [sum(run.status == 200 for run in runs) for runs in seen.runs.values()]
        return {
            "faults": self.faults.done.total(),
            "by kind": dict(sorted(self.faults.done.items())),
            "seconds under load": round(load_seconds),
            "seconds to finish": round(finish_seconds),
            "items": len(self.load.accepted),
            # The rows of stopped batches never do, and how many those are depends on timing.
            "items that ran": sum(map(bool, seen.runs.values())),
            "items that had run when the last fault ended": self.items_under_faults,
            "runs": sum(map(len, seen.runs.values())),
            "items that succeeded more than once": sum(count > 1 for count in successes),
            "batches": len(self.load.accepted_batches()),
            "tries of completion webhooks": sum(len(promises.endings_of(h)) for h in seen.hooks.values()),
            "flows": len(self.load.flows),
            "pauses": len(self.load.pauses),
            "failures reviewed": dict(self.reviewer.failures),
            "late or repeated reports": self.performers.late_reports,
            "most at once": promises.most_at_once(seen),
            "most in a window": promises.most_in_a_window(seen),
            "longest from claim to request": round(seen.longest_claim_to_request(), 2),
            "server errors": dict(self.client.server_errors),
        }
