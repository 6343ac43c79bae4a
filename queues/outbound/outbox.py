"""Webhooks are rows, written with the change that they report and delivered later, at least once."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from standardwebhooks import Webhook

from queues import codec
from queues.engine import clock
from queues.models import Delivery, DeliveryTry, ItemGroup, Queue
from queues.outbound.addresses import parse_url

RETRY_FOR = timedelta(days=3)
FIRST_RETRY_SECONDS = 2
LONGEST_RETRY_SECONDS = 3600
LEASE = timedelta(seconds=30)
# Tries in flight from one process. No receiver may take all the room.
AT_ONCE = 500
AT_ONCE_PER_RECEIVER = 50


def send(
    queue: Queue, url: str, kind: str, data: Any, *, group: ItemGroup | None = None, enveloped: bool = True
) -> Delivery:
    """Call it inside the transaction that makes the news true. `data` is a Shape, or anything JSON.

    Unless it is `enveloped` with its type and time, it is the whole body.
    """
    now, target = clock.now(), parse_url(url)
    body = {"type": kind, "timestamp": now, "data": data} if enveloped else data
    return Delivery.objects.create(
        queue=queue,
        group=group,
        type=kind,
        receiver=f"{target.raw_host}:{target.port}",
        stored_url=codec.encode(url, encrypted=True),
        stored_body=codec.encode(body, encrypted=True),
        created_at=now,
        next_try_at=now,
        retry_until=now + RETRY_FOR,
    )


def redeliver(delivery: Delivery) -> None:
    """Try it now, under the same id, with three more days of retries."""
    now = clock.now()
    Delivery.objects.filter(pk=delivery.pk).update(next_try_at=now, retry_until=now + RETRY_FOR, failures=0)


def due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(next_try_at__lte=clock.now())


def failing() -> QuerySet[Delivery]:
    """Those whose last try failed, whether or not another will follow."""
    return Delivery.objects.filter(failures__gt=0)


def lease(in_flight: Iterable[Delivery]) -> list[Delivery]:
    """Take the due deliveries that there is room for. If their taker dies, they fall due again."""
    busy = Counter(delivery.receiver for delivery in in_flight)
    full = [receiver for receiver, count in busy.items() if count >= AT_ONCE_PER_RECEIVER]
    waiting = due().exclude(receiver__in=full).order_by("next_try_at")
    if not waiting.exists():
        return []
    taken = []
    with transaction.atomic():
        until = clock.now() + LEASE
        for delivery in waiting.select_for_update(skip_locked=True)[: AT_ONCE - busy.total()]:
            if busy[delivery.receiver] < AT_ONCE_PER_RECEIVER:
                busy[delivery.receiver] += 1
                taken.append(delivery.pk)
        leased = Delivery.objects.filter(id__among=taken)
        leased.update(next_try_at=until)
        return list(leased.select_related("queue"))


def signed(delivery: Delivery) -> tuple[dict[str, str], bytes]:
    """The headers and body of a leased delivery's try."""
    assert delivery.next_try_at
    body, at = codec.unseal(delivery.stored_body), delivery.next_try_at - LEASE
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.webhook_id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(delivery.queue.webhook_secret).sign(
            delivery.webhook_id, at, body.decode()
        ),
    }
    return headers, body


@transaction.atomic
def record(delivery: Delivery, tried: DeliveryTry) -> None:
    """Keep the try, and plan the next unless someone has redelivered or retaken it meanwhile."""
    now, row = clock.now(), Delivery.objects.filter(pk=delivery.pk)
    if not row.select_for_update().exists():
        return
    tried.delivery, tried.at = delivery, now - timedelta(milliseconds=tried.duration_ms)
    tried.save()
    still_ours = row.filter(next_try_at=delivery.next_try_at)
    if tried.succeeded:
        row.update(delivered_at=now)
        still_ours.update(next_try_at=None, failures=0)
    else:
        next_try_at = next_try(now, delivery.failures, delivery.retry_until)
        still_ours.update(next_try_at=next_try_at, failures=delivery.failures + 1)


def next_try(now: datetime, earlier_failures: int, until: datetime) -> datetime | None:
    wait = timedelta(seconds=min(FIRST_RETRY_SECONDS * 2**earlier_failures, LONGEST_RETRY_SECONDS))
    return now + wait if now < until else None
