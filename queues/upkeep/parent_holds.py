"""A breaker opens and closes inside a turn, which locks no descendants. They follow here."""

from django.db.models import Q

from queues.engine import holds, locked
from queues.models import Queue
from queues.models.queue import is_held
from queues.upkeep.duties import on_its_own, quick

PARENT_IS_HELD = is_held("parent")


@quick()
def pass_holds_down() -> None:
    out_of_step = (PARENT_IS_HELD & Q(parent_hold=False)) | (~PARENT_IS_HELD & Q(parent_hold=True))
    for parent_id in set(
        Queue.objects.filter(out_of_step, parent__isnull=False).values_list("parent_id", flat=True)
    ):
        with (
            on_its_own(f"Passing on the holds of queue {parent_id}"),
            locked(parent_id, descendants=True) as ledger,
        ):
            holds.pass_down(ledger, ledger.queue(parent_id))
