from queues.engine import steps
from queues.models import ItemGroup
from queues.upkeep.duties import SHIFT_SECONDS, chore


@chore(needed=lambda: ItemGroup.objects.filter(behind=True).exists())
def catch_up_groups() -> bool:
    behind = list(ItemGroup.objects.filter(behind=True))
    unfinished = [group for group in behind if not steps.bring_up_to_date(group, SHIFT_SECONDS / len(behind))]
    # A group on the move may be waiting for a running item, and the next tick is soon enough for it.
    return any(group.moving_from_id is None for group in unfinished)
