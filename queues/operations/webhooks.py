import re

from django.db import transaction

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.models import Delivery, ItemGroup, Role
from queues.operations import journal
from queues.outbound import outbox

MISSING = "There is no such webhook."


@transaction.atomic
def redeliver_webhook(actor: Actor, webhook_id: str, group: ItemGroup | None = None) -> Delivery:
    """Try it now, under the same id. Given a group it is one of the group's, wherever that is now."""
    named = re.fullmatch(r"msg_([0-9a-f]{32})", webhook_id)
    deliveries = group.deliveries if group else Delivery.objects
    delivery = deliveries.filter(uuid=named[1]).first() if named else None
    if delivery is None:
        raise NotFound(MISSING)
    queue = group.queue if group else delivery.queue
    scope.require_role(actor, queue, Role.OPERATOR, missing=MISSING)
    outbox.redeliver(delivery)
    journal.record(actor, "webhook.redelivered", delivery, queue=queue, id=webhook_id)
    return Delivery.objects.get(pk=delivery.pk)
