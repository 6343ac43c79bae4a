import pytest

from queues.models.delivery import DeliveryTry
from queues.outbound import outbox
from tests.driver import fresh


@pytest.fixture
def refused(queue):
    outbox.send(queue, "http://127.0.0.1:9/hush", "alert.fired", {})
    [delivery] = outbox.lease([])
    outbox.record(delivery, DeliveryTry(duration_ms=1, status_code=503, summary="Unavailable"))
    return delivery


def test_a_failing_webhook_is_listed_with_its_cause_until_it_is_old(refused, api_as, client_as, advance):
    [row] = api_as("viewer").get("/webhooks/undelivered?queue=invoices").json()["items"]
    assert (row["id"], row["receiver"], row["lastError"]) == (
        refused.webhook_id,
        "127.0.0.1:9",
        "Unavailable",
    )
    page = client_as("viewer").get("/webhooks").text
    assert ("Unavailable" in page, "hush" in page, "Try now" in page) == (True, False, False)
    assert api_as("manager", "Other").get("/webhooks/undelivered").json()["items"] == []
    advance(days=11)
    assert api_as("viewer").get("/webhooks/undelivered").json()["items"] == []


def test_only_the_queues_operators_send_it_again(refused, api_as, client_as):
    path = f"/webhooks/{refused.webhook_id}/redeliver"
    assert api_as("reviewer").post(path).status_code == 403
    assert client_as("manager", "Other").post(path).status_code == 404
    assert fresh(refused).failures == 1
    assert api_as("operator").post(path).status_code == 204
    assert fresh(refused).failures == 0
