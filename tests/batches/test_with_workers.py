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
