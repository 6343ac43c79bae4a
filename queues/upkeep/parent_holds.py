"""A breaker opens and closes inside a turn, which locks no descendants. They follow here."""

from django.db.models import Q

from queues.engine import holds, locked
from queues.models import Queue
from queues.upkeep.duties import quick

PARENT_IS_HELD = (
    Q(parent__paused_at__isnull=False)
    | Q(parent__schedule_hold=True)
    | Q(parent__parent_hold=True)
    | Q(parent__breaker_opened_at__isnull=False)
)


@quick()
def pass_holds_down() -> None:
    out_of_step = (PARENT_IS_HELD & Q(parent_hold=False)) | (~PARENT_IS_HELD & Q(parent_hold=True))
    for parent_id in set(
        Queue.objects.filter(out_of_step, parent__isnull=False).values_list("parent_id", flat=True)
    ):
        with locked(parent_id, descendants=True) as ledger:
            holds.pass_down(ledger, ledger.queue(parent_id))
