from ipaddress import ip_network

import pytest

from batches.upkeep.completion import report_batches
from queues.models import Queue
from queues.models.delivery import Delivery
from queues.upkeep.deleted_queues import clear_deleted_queues
from tests.factories import QueueFactory, TriggerFactory


@pytest.fixture
def api(api_as, settings):
    settings.QC_ALLOWED_NETWORKS = [ip_network("127.0.0.0/8")]
    return api_as("manager")


@pytest.fixture
def batch(api, queue):
    body = {
        "csvData": "Id\n1\n2\n",
        "onDoneWebhookUrl": "http://127.0.0.1:9/",
        "onDoneTriggerId": TriggerFactory(name="on-done").name,
    }
    return api.post("/queues/invoices/batches", body).json()


def test_a_deleted_queue_lingers_until_its_batchs_last_webhook_is_out(api, batch, driver, advance):
    api.delete("/queues/invoices?items=delete")
    report_batches()
    advance(minutes=2)
    clear_deleted_queues()

    assert Delivery.objects.get().type == "batch.canceled"
    Delivery.objects.update(next_try_at=None)
    advance(minutes=2)
    clear_deleted_queues()
    assert not Queue.objects.exists()


def test_a_batch_moved_by_a_deletion_completes_in_its_new_queue(api, batch, driver):
    target = QueueFactory(name="target")
    api.delete("/queues/invoices?items=move&to=target")
    assert "unfinished batch" in api.delete("/triggers/on-done").json()["message"]
    driver.complete_all()
    report_batches()

    assert api.get(f"/batches/{batch['id']}").json()["queueId"] == str(target.uuid)
    assert (Delivery.objects.get().type, Delivery.objects.get().queue) == ("batch.completed", target)


def test_a_moved_batch_keeps_its_webhooks_when_its_old_queue_is_dropped(api, batch, driver, advance):
    target, path = QueueFactory(name="target"), f"/batches/{batch['id']}"
    driver.complete_all()
    report_batches()
    Delivery.objects.update(next_try_at=None)
    [sent] = api.get(f"{path}/deliveries").json()["items"]

    assert api.post(f"{path}/move", {"to": "target"}).status_code == 200
    api.delete("/queues/invoices?items=delete")
    advance(minutes=2)
    clear_deleted_queues()

    assert list(Queue.objects.all()) == [target]
    assert api.get(f"{path}/deliveries").json()["items"] == [sent]
