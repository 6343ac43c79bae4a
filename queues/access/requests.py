from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from queues.access.actor import Actor
from queues.models import User


class ApiRequest(HttpRequest):
    actor: Actor


class ConsoleRequest(HttpRequest):
    actor: Actor
    user: User
    htmx: HtmxDetails
