import threading
from ipaddress import ip_network

import pytest
from standardwebhooks import Webhook

from queues.operations.install import new_webhook_secret
from queues.outbound import outbox
from queues.upkeep.deliveries import deliver_webhooks
from tests.driver import fresh
from tests.recording_server import RecordingServer, Reply


@pytest.fixture
def receiver(settings):
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.0/8")]
    with RecordingServer() as server:
        yield server


def test_each_try_has_the_same_id_and_is_signed_with_the_current_secret(queue, receiver):
    delivery = outbox.send(queue, receiver.url("/hook"), "batch.completed", {"name": "Müller"})
    deliver_webhooks()
    first_secret, queue.webhook_secret = queue.webhook_secret, new_webhook_secret()
    queue.save()
    outbox.redeliver(delivery)
    deliver_webhooks()

    first, second = receiver.received()
    assert Webhook(first_secret).verify(first.body, dict(first.headers))["data"] == {"name": "Müller"}
    assert Webhook(queue.webhook_secret).verify(second.body, dict(second.headers)) == first.json
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert fresh(delivery).status == "delivered"


def test_a_receiver_that_is_down_for_an_hour_gets_it_afterwards(queue, receiver, advance):
    delivery = outbox.send(queue, receiver.url(), "batch.completed", {})
    receiver.down()
    for wait in (0, 4, 3600):
        advance(seconds=wait)
        deliver_webhooks()
    assert list(outbox.failing()) == [delivery]

    receiver.up()
    advance(hours=1)
    deliver_webhooks()

    assert [tried.status_code for tried in delivery.tries.all()] == [None, None, None, 200]
    assert [request.headers["webhook-id"] for request in receiver.received()] == [delivery.webhook_id]
    assert not outbox.failing()


def test_retries_end_after_three_days(queue, receiver, advance):
    receiver.reply("*", status=500)
    delivery = outbox.send(queue, receiver.url(), "batch.completed", {})
    for hours, status in ((71, "retrying"), (2, "failed")):
        advance(hours=hours)
        deliver_webhooks()
        assert fresh(delivery).status == status


def test_a_hanging_receiver_delays_no_other(queue, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "AT_ONCE", 4)
    monkeypatch.setattr(outbox, "AT_ONCE_PER_RECEIVER", 2)
    other_arrived = threading.Event()
    receiver.reply("*", until=other_arrived)
    with RecordingServer() as other:
        other.reply("*", lambda request: other_arrived.set() or Reply())
        sent = [outbox.send(queue, server.url(), "alert", {}) for server in [receiver] * 6 + [other]]
        deliver_webhooks()

    assert [[tried.summary for tried in each.tries.all()] for each in sent] == [["HTTP 200"]] * 7


def test_a_delivery_whose_sender_died_falls_due_again(queue, receiver, advance):
    delivery = outbox.send(queue, receiver.url(), "batch.completed", {})
    assert outbox.lease([]) == [delivery]
    assert outbox.lease([]) == []
    advance(seconds=31)
    assert outbox.lease([]) == [delivery]


def test_an_address_outside_the_allowed_networks_is_never_called(queue, receiver, settings):
    settings.QC_ALLOWED_NETWORKS = []
    delivery = outbox.send(queue, receiver.url(), "batch.completed", {})
    deliver_webhooks()

    assert "QC_ALLOWED_NETWORKS" in delivery.tries.get().summary
    assert not receiver.received()
