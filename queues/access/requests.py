from uuid import UUID

from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from queues.access.actor import Actor
from queues.models import User


class ApiRequest(HttpRequest):
    actor: Actor
    # The same for each repeat of an Idempotency-Key. What is created under it is created once.
    creation_id: UUID | None


class ConsoleRequest(HttpRequest):
    actor: Actor
    user: User
    htmx: HtmxDetails
