from queues.models import Delivery, DeliveryTry
from queues.outbound import outbox
from queues.upkeep.expiry import forget_webhooks


def test_a_settled_webhook_is_forgotten_with_its_tries_and_a_waiting_one_never(queue, advance):
    delivered, waiting = (outbox.send(queue, "http://127.0.0.1:9/", "alert.fired", {}) for _ in range(2))
    outbox.record(delivered, DeliveryTry(duration_ms=1, status_code=200, summary="HTTP 200"))

    advance(days=92)
    forget_webhooks()
    assert (Delivery.objects.count(), DeliveryTry.objects.count()) == (2, 1)

    advance(days=2)
    forget_webhooks()
    assert (list(Delivery.objects.all()), DeliveryTry.objects.count()) == ([waiting], 0)
