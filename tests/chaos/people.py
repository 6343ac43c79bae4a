"""The reviewer and the performers, who work until the queues are empty."""

import time
from collections import Counter

from tests.chaos.witness import DURATIONS


class Reviewer:
    def __init__(self, client):
        self.client = client
        self.failures = Counter()

    def review(self, random):
        failed = self.client.get("/reviews", view="all", limit=1000)["items"]
        stopped = self.client.get("/queues/stopped")["id"]
        verdicts = {"Corrected": [], "Retried": [], "Verified": []}
        for item in failed:
            kind = item["error"]["kind"]
            self.failures[kind] += 1
            verdict = "Corrected" if kind == "business" else "Retried"
            verdicts["Verified" if item["queueId"] == stopped else verdict].append(item["uniqueKey"])
        for verdict, keys in verdicts.items():
            path, body = (
                ("correct", {"set": {"plan": "corrected"}})
                if verdict == "Corrected"
                else ("status", {"status": verdict})
            )
            if keys:
                reply = self.client.call("POST", f"/reviews/{path}", json={"uniqueKeys": keys, **body})
                assert reply.status_code in (200, 409), reply.text


class Performers:
    """They let some leases run out and report those late, and they repeat every report."""

    def __init__(self, client, witness, *, calm):
        self.client, self.witness = client, witness
        self.lease_ms = 120_000 if calm else 3000
        self.dropped = {}
        self.acknowledged = {}  # An item's name: the run whose report the product took.
        self.wrongly_taken = []
        self.late_reports = 0

    def perform(self, random):
        claims = self.client.once("/queues/limited/claim", {"count": 3, "leaseMs": self.lease_ms})["items"]
        runs = [self.witness.see(c["content"], c["attempt"], c["idempotencyKey"]) for c in claims]
        time.sleep(DURATIONS["brief"])
        for claim, run in zip(claims, runs, strict=True):
            name, key = claim["content"]["name"], claim["uniqueKey"]
            if run.plan == "late" and run.attempt == 1:
                self.dropped[name] = key
                continue
            if name in self.dropped:
                self._report_in_vain(name, self.dropped.pop(name))
            run.answered, run.status = time.time(), 200
            if self._complete(key, run.serial):
                self.acknowledged[name] = run.serial
                self._report_in_vain(name, key)

    def _report_in_vain(self, name, key):
        self.late_reports += 1
        if self._complete(key, -1):
            self.wrongly_taken.append(name)

    def _complete(self, key, serial):
        reply = self.client.call("POST", f"/attempts/{key}/complete", json={"result": {"run": serial}})
        assert reply.status_code in (200, 409), reply.text
        return reply.is_success
