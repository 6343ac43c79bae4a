"""A queue on a running stack, through REST."""

import uuid
from datetime import datetime

from tests.harness import wait_until

QUICK_STALLS = {"enabled": True, "stallInterval": 3000, "maxStalls": 3, "gracePeriod": 0}


class LiveQueue:
    def __init__(self, stack, url=None, **fields):
        self.api, name = stack.api, f"queue-{uuid.uuid4().hex[:8]}"
        if url:
            fields["triggerId"] = self.api.post("/triggers", {"name": name, "url": url})["id"]
        self.path = f"/queues/{self.api.post('/queues', {'name': name, **fields})['code']}"
        self.api.put(f"{self.path}/stall-config", QUICK_STALLS)

    def add(self, trigger=None, **content):
        return self.api.post(f"{self.path}/items", {"content": content, "triggerId": trigger})["key"]

    def add_many(self, count, trigger=None, **content):
        items = [{"content": {"n": n, **content}, "triggerId": trigger} for n in range(count)]
        return self.api.post(f"{self.path}/items/bulk", {"items": items})["keys"]

    def item(self, key):
        return self.api.get(f"/items/{key}")

    def wait_for(self, key, state):
        return wait_until(
            lambda: (item := self.item(key))["state"] == state and item, f"an item to be {state}"
        )

    def counts(self):
        return self.api.get(f"{self.path}/counts")

    def wait_for_counts(self, **wanted):
        wait_until(lambda: wanted.items() <= self.counts().items(), f"the counts {wanted}")

    def start_times(self):
        items = self.api.get(f"{self.path}/items", limit=1000)["items"]
        return sorted(datetime.fromisoformat(item["started"]) for item in items if item["started"])
