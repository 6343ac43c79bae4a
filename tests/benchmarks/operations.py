"""Big operations through REST, at one size and at ten times that. None should cost much over ten times."""

import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager

from tests.benchmarks.figures import print_table
from tests.benchmarks.installs import installed, new_queue, time_runs, upload
from tests.harness import wait_until
from tests.harness.stack import CHECKOUT

TOMORROW = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 86_400))
LARGEST_FLOW = 10_000
AGE_ITEMS = """
from datetime import timedelta
from django.utils import timezone
from queues.models import Item
then = timezone.now() - timedelta(days=40)
Item.objects.filter(queue__code="{code}").update(created_at=then, run_at=then, ended_at=then)
"""


def run(options):
    seconds = defaultdict(dict)
    for setup in options.setup:
        with installed(setup) as stack:
            stack.serve()
            for share, count in ((0.1, options.size // 10), (1, options.size)):
                bench = Bench(stack, count, int(LARGEST_FLOW * share))
                for case in (case for case in Bench.CASES if options.only in case.__name__):
                    case(bench)
                for name, taken in bench.seconds.items():
                    seconds[name][f"{setup}, {count:,}"] = taken
            stack.run("verify")
    print_table("Seconds", seconds)


class Bench:
    def __init__(self, stack, count, flow):
        self.stack, self.api, self.count, self.flow, self.seconds = stack, stack.api, count, flow, {}

    @contextmanager
    def timing(self, name):
        started = time.perf_counter()
        yield
        self.seconds[name] = time.perf_counter() - started
        print(f"{name}: {self.seconds[name]:.2f} s", file=sys.stderr)

    def paused(self, trigger="no-op", **fields):
        queue = new_queue(self.stack, trigger, **fields)
        self.api.post(f"{queue}/pause")
        return queue

    def until(self, queue, **counts):
        wait_until(lambda: counts.items() <= self.api.get(f"{queue}/counts").items(), counts, timeout=1200)

    def add(self, queue, count, **fields):
        sizes = [min(10_000, count - start) for start in range(0, count, 10_000)]
        bodies = ({"items": [{"content": {"n": n}, **fields} for n in range(size)]} for size in sizes)
        return [key for body in bodies for key in self.api.post(f"{queue}/items/bulk", body)["keys"]]

    def bulk(self, kind, queue, **parameters):
        body = {"kind": kind, "filter": {"queue": code(queue)}, "parameters": parameters, "confirmed": True}
        action = f"/bulk-actions/{self.api.post('/bulk-actions', body)['id']}"
        ended = wait_until(lambda: (now := self.api.get(action))["ended"] and now, kind, timeout=1200)
        assert ended["done"] == self.count, ended

    def download(self, path, **query):
        with self.api.http.stream("GET", path, params=query, timeout=1200) as reply:
            assert sum(chunk.count(b"\n") for chunk in reply.raise_for_status().iter_bytes()) > self.count

    def waiting_items(self):
        queue, target = self.paused(), self.paused()
        with self.timing("Bulk add"):
            self.add(queue, self.count, deferDate=TOMORROW)
        with self.timing("Promote"):
            self.api.post(f"{queue}/promote-jobs")
            self.until(queue, delayed=0)
        with self.timing("Move"):
            self.bulk("move", queue, to=code(target))
        with self.timing("Export as CSV"):
            self.download("/items/export.csv", queue=code(target))
        with self.timing("Delete items"):
            self.bulk("delete", target)

    def batches(self):
        queue = self.paused()
        with self.timing("Upload"):
            upload(self.stack, queue, self.count)
        batch = f"/batches/{self.api.get(f'{queue}/batches')['items'][0]['id']}"
        with self.timing("Stop a batch"):
            self.api.post(f"{batch}/stop")
            self.until(queue, paused=0)
        with self.timing("Results as CSV"):
            self.download(f"{batch}/results.csv")

    def review(self):
        queue = self.paused("reject")
        upload(self.stack, queue, self.count)
        with self.timing("Failing runs"):
            self.api.post(f"{queue}/resume")
            self.until(queue, failed=self.count)
        self.api.post(f"{queue}/pause")
        with self.timing("Take for review"):
            self.bulk("take", queue)
        with self.timing("Retry"):
            self.bulk("retry", queue)

    def encrypted_retention(self):
        queue = self.paused("echo", encrypted=True, retentionAction="None")
        upload(self.stack, queue, self.count)
        with self.timing("Encrypted runs with results"):
            time_runs(self.stack, queue, self.count)
        age = [sys.executable, "manage.py", "shell", "-v0", "-c", AGE_ITEMS.format(code=code(queue))]
        subprocess.run(age, env=self.stack.env, cwd=CHECKOUT, check=True)
        self.api.patch(queue, {"retentionAction": "Archive", "version": self.api.get(queue)["version"]})
        wait_until(lambda: self.api.get(f"{queue}/counts")["completed"] < self.count, "retention to begin")
        with self.timing("Archive by retention"):
            self.until(queue, completed=0)

    def flows(self):
        queue = self.paused()
        with self.timing("A parent of 1,000 or 10,000: add and run"):
            self.api.post(f"{queue}/items", {"content": {}, "dependsOn": self.add(queue, self.flow)})
            time_runs(self.stack, queue, self.flow + 1)
        queue, below = self.paused(), []
        for _ in range(self.flow):
            below = [self.api.post(f"{queue}/items", {"content": {}, "dependsOn": below})["key"]]
        with self.timing("A chain of 1,000 or 10,000: run"):
            time_runs(self.stack, queue, self.flow)

    def large_contents(self):
        queue, count = self.paused("echo"), self.flow // 50
        with self.timing("20 or 200 contents of 1 MB: add and run"):
            for _ in range(count):
                self.api.post(f"{queue}/items", {"content": {"text": "x" * 10**6}})
            time_runs(self.stack, queue, count)

    def performers(self):
        queue, count = new_queue(self.stack, None), self.flow // 5
        self.add(queue, count)
        with self.timing("200 or 2,000 performer claims and reports"):
            while claims := self.api.post(f"{queue}/claim", {"count": 100})["items"]:
                for claim in claims:
                    self.api.post(f"/attempts/{claim['uniqueKey']}/complete", {})

    CASES = (waiting_items, batches, review, encrypted_retention, flows, large_contents, performers)


def code(queue):
    return queue.rpartition("/")[2]
