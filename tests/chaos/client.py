"""A caller that behaves as a careful program would: it repeats a request until some web process answers."""

import random
import time
import uuid
from collections import Counter

import httpx

PATIENCE_SECONDS = 120


class Client:
    def __init__(self, urls, token):
        self.urls = urls
        self.server_errors = Counter()
        # It outwaits every freeze. A request that it gave up on could take effect at any later time.
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"}, timeout=PATIENCE_SECONDS, trust_env=False
        )

    def call(self, method, path, *, repeatable=True, **options):
        """None if a request that isn't `repeatable` may or may not have taken effect."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                reply = self.http.request(method, f"{random.choice(self.urls)}/api{path}", **options)
            except httpx.ConnectError:
                time.sleep(0.05)
                continue
            except httpx.TransportError:
                pass
            else:
                if not reply.is_server_error:
                    return reply
                self.server_errors[reply.status_code] += 1
            if not repeatable:
                return None
            time.sleep(0.2)
        raise AssertionError(f"No web process answered {method} {path} for {PATIENCE_SECONDS} s")

    def must(self, method, path, body=None, **options):
        reply = self.call(method, path, json=body, **options)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text[:500]}"
        return reply.json() if reply.content else None

    def once(self, path, body):
        return self.must("POST", path, body, headers={"Idempotency-Key": uuid.uuid4().hex})

    def get(self, path, **query):
        return self.must("GET", path, params=query)

    def each(self, path):
        cursor = {}
        while True:
            page = self.get(path, limit=1000, **cursor)
            yield from page["items"]
            if not page["next"]:
                return
            cursor = {"cursor": page["next"]}
