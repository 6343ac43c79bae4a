"""What a performer is told about the items that it holds."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Q

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import flows
from queues.models import Item
from queues.models.keys import idempotency_key
from queues.reports.flows import ChildShape
from queues.reports.items import ItemShape, item_shapes


class ClaimShape(ItemShape):
    idempotency_key: str
    lease_until: datetime | None
    children: list[ChildShape]


def claim_shapes(actor: Actor, items: Sequence[Item]) -> list[ClaimShape]:
    """A child in a folder where the performer has no role is left out."""
    parent_ids = [item.pk for item in items if item.on_child_failure]
    seen = Q(child__queue__in=scope.queues(actor, *scope.ANY_ROLE))
    children = flows.children_of(parent_ids, seen) if parent_ids else {}
    return [
        ClaimShape(
            **dict(shape),
            idempotency_key=idempotency_key(item.key, item.revision),
            lease_until=item.lease_until,
            children=[ChildShape.model_validate(c, from_attributes=True) for c in children.get(item.pk, [])],
        )
        for item, shape in zip(items, item_shapes(actor, items), strict=True)
    ]
