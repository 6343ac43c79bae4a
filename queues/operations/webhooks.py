import re

from django.db import transaction

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.models import Role
from queues.models.delivery import Delivery
from queues.operations import journal
from queues.outbound import outbox

MISSING = "There is no such webhook."


@transaction.atomic
def redeliver_webhook(actor: Actor, webhook_id: str) -> Delivery:
    """Try it now, under the same id."""
    named = re.fullmatch(r"msg_([0-9a-f]{32})", webhook_id)
    delivery = Delivery.objects.filter(uuid=named[1]).first() if named else None
    if delivery is None:
        raise NotFound(MISSING)
    scope.require_role(actor, delivery.queue, Role.OPERATOR, missing=MISSING)
    outbox.redeliver(delivery)
    journal.record(actor, "webhook.redelivered", delivery)
    return delivery
