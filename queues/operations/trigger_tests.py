"""Sending one real request with an HTTP trigger, to see what happens. No item is made."""

import asyncio
import time
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import Invalid, WrongState
from queues.inputs.triggers import Sample
from queues.limits import ERROR_BYTES
from queues.models import Role, Trigger, TriggerKind
from queues.operations import journal
from queues.outbound.client import Client, Reply
from queues.reports.shape import Shape
from queues.triggers.http import HttpTrigger, build_request
from queues.triggers.outcome import Ending, Outcome, failed, storable
from queues.triggers.run import BusinessError, Run

# A test holds a web request open, so it waits less long than a run may.
LONGEST_WAIT_SECONDS = 20


class RequestShape(Shape):
    method: str
    url: str
    headers: dict[str, str]
    body: str | None

    def as_text(self) -> str:
        head = [f"{self.method} {self.url}", *(f"{name}: {value}" for name, value in self.headers.items())]
        return "\n".join(head if self.body is None else [*head, "", self.body])


class ReplyShape(Shape):
    status: int
    body: str


class ExchangeShape(Shape):
    """`ending` is how an item's run would have ended."""

    request: RequestShape
    reply: ReplyShape | None
    ending: str
    message: str
    duration_ms: int


class _ListeningClient(Client):
    reply: Reply | None = None

    async def send(self, *args: Any, **options: Any) -> Reply:
        self.reply = await super().send(*args, **options)
        return self.reply


def send_test(actor: Actor, id_or_name: str | UUID, sample: Sample) -> ExchangeShape:
    trigger = scope.find_trigger(actor, id_or_name, Role.MANAGER)
    if trigger.kind != TriggerKind.HTTP:
        raise WrongState(f"“{trigger}” is declared in code. Add an item to try it.")
    run = Run(content=sample.content, idempotency_key=f"test-{uuid4()}")
    try:
        request = build_request(trigger.url, trigger.method, trigger.headers, trigger.body, run)
    except BusinessError as error:
        raise Invalid(str(error), field="content") from None
    journal.record(actor, "trigger.tested", trigger)
    started = time.monotonic()
    outcome, reply = asyncio.run(_exchange(trigger, run))
    body = None if request.body is None else request.body.decode()
    return ExchangeShape(
        request=RequestShape(
            method=request.method, url=request.url, headers=request.masked_headers, body=body
        ),
        reply=reply,
        ending=outcome.ending,
        message=outcome.message,
        duration_ms=round((time.monotonic() - started) * 1000),
    )


async def _exchange(trigger: Trigger, run: Run) -> tuple[Outcome, ReplyShape | None]:
    seconds = min(trigger.timeout_ms / 1000, LONGEST_WAIT_SECONDS)
    async with _ListeningClient(settings.QC_ALLOWED_NETWORKS, trigger.exempt) as client:
        http = HttpTrigger(trigger.url, trigger.method, trigger.headers, trigger.body, client)
        try:
            outcome = await asyncio.wait_for(http.execute(run), seconds)
        except TimeoutError:
            outcome = failed(Ending.TIMEOUT, f"No reply came within {seconds:g} seconds.")
    if client.reply is None:
        return outcome, None
    return outcome, ReplyShape(
        status=client.reply.status, body=storable(http.masked(client.reply.text), ERROR_BYTES)
    )
