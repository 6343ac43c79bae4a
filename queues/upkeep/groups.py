from queues.engine import steps
from queues.models import ItemGroup
from queues.upkeep.duties import SHIFT_SECONDS, chore, on_its_own


@chore(needed=lambda: ItemGroup.objects.filter(behind=True).exists())
def catch_up_groups() -> bool:
    behind = list(ItemGroup.objects.filter(behind=True))
    more = False
    for group in behind:
        with on_its_own(f"Bringing the batch {group.uuid} up to date"):
            caught_up = steps.bring_up_to_date(group, SHIFT_SECONDS / len(behind))
            # A group on the move may be waiting for a running item, and the next tick is soon enough for it.
            more |= not caught_up and group.moving_from_id is None
    return more
