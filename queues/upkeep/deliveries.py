"""Sends the outbox, many at once, so that a receiver that hangs delays no other."""

import asyncio
import logging
import time

from django.conf import settings

from queues.errors import QueueControlError
from queues.models import Delivery, DeliveryTry
from queues.outbound import outbox
from queues.outbound.client import Client
from queues.upkeep.duties import RESEND_AFTER_SECONDS, chore

logger = logging.getLogger(__name__)

TRY_SECONDS = 10
LOOK_EVERY_SECONDS = 0.2


@chore(needed=lambda: outbox.due().exists())
def deliver_webhooks() -> bool:
    # The tick starts no other sender until this time, so this one takes whatever falls due.
    taking_until = time.monotonic() + RESEND_AFTER_SECONDS
    flights: dict[asyncio.Task[DeliveryTry], Delivery] = {}
    # The loop runs only between queries, since Django refuses them inside it.
    with asyncio.Runner() as runner:
        client = runner.run(_open_client())
        try:
            while True:
                if time.monotonic() < taking_until:
                    for delivery in outbox.lease(flights.values()):
                        flights[runner.get_loop().create_task(_try(client, delivery))] = delivery
                if not flights:
                    return False
                ended, _ = runner.run(asyncio.wait(flights, timeout=LOOK_EVERY_SECONDS))
                for flight in ended:
                    outbox.record(flights.pop(flight), flight.result())
        finally:
            runner.run(client.close())


async def _open_client() -> Client:
    return Client(settings.QC_ALLOWED_NETWORKS)


async def _try(client: Client, delivery: Delivery) -> DeliveryTry:
    started, status = time.monotonic(), None
    try:
        headers, body = outbox.signed(delivery)
        async with asyncio.timeout(TRY_SECONDS):
            reply = await client.send("POST", delivery.url, headers=headers, body=body, limit=0)
        status, summary = reply.status, f"HTTP {reply.status}"
    except TimeoutError:
        summary = f"No reply within {TRY_SECONDS} seconds."
    except QueueControlError as error:
        summary = error.message
    except Exception as error:
        logger.exception("The webhook %s could not be sent.", delivery.webhook_id)
        summary = f"It could not be sent: {type(error).__name__}."
    duration_ms = round((time.monotonic() - started) * 1000)
    return DeliveryTry(duration_ms=duration_ms, status_code=status, summary=summary[:500])
