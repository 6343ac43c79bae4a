import threading
from uuid import uuid4

from tests.batches.conftest import numbered


def test_25000_rows_are_reported_once_after_the_last_while_another_receiver_hangs(stack, server):
    released = threading.Event()
    server.reply("/hangs", until=released)
    fields = {"name": f"Fast {uuid4().hex}", "concurrencyLimit": 200, "triggerId": "echo"}
    queue = f"/queues/{stack.api.post('/queues', fields)['code']}"
    stack.api.post(f"{queue}/batches", {"csvData": numbered(1), "onDoneWebhookUrl": server.url("/hangs")})
    server.wait_for(1, "/hangs")

    stack.api.post(f"{queue}/batches", {"csvData": numbered(25_000), "onDoneWebhookUrl": server.url("/done")})
    [webhook] = server.wait_for(1, "/done", timeout=120)

    assert [webhook.json["data"][name] for name in ("runsRequested", "runsComplete")] == [25_000, 25_000]
    assert stack.api.get(f"{queue}/counts")["completed"] == 25_001
    assert len(stack.api.get(f"/batches/{webhook.json['data']['id']}/deliveries")["items"]) == 1
    released.set()


def test_a_batch_on_postgres_and_redis_finishes_when_its_worker_is_killed(make_stack, server):
    stack, killed = make_stack("services"), threading.Event()
    stack.start_parts(workers=1)
    server.reply("/rows", until=killed)
    trigger = stack.api.post("/triggers", {"name": "Post", "url": server.url("/rows")})
    stack.api.post("/queues", {"name": "Rows", "concurrencyLimit": 5, "triggerId": trigger["id"]})
    stalls = {"enabled": True, "stallInterval": 3000, "maxStalls": 10, "gracePeriod": 0}
    stack.api.put("/queues/rows/stall-config", stalls)
    stack.api.post(
        "/queues/rows/batches", {"csvData": numbered(100), "onDoneWebhookUrl": server.url("/done")}
    )
    server.wait_for(5, "/rows")

    stack.start_worker()
    stack.workers[0].kill()
    killed.set()

    [webhook] = server.wait_for(1, "/done", timeout=60)
    assert webhook.json["data"]["runsComplete"] == 100
    assert len({request.headers["Idempotency-Key"] for request in server.received("/rows")}) == 100
    stack.run("verify")
