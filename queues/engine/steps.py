"""Carrying a group's flags through to its items, one transaction at a time."""

import time

from queues.engine import groups, moves
from queues.engine.locks import locked
from queues.models import ItemGroup


def bring_up_to_date(group: ItemGroup, seconds: float | None = None) -> bool:
    """Step until the group has caught up or the time is spent. Upkeep does whatever is left."""
    started = time.monotonic()
    while group.behind:
        with locked(*groups.queue_ids(group)) as ledger:
            ledger.lock_groups([group.pk])
            if group.pk not in ledger.groups:  # Someone else has finished dropping it.
                return True
            group = ledger.group(group)
            if not set(groups.queue_ids(group)) <= set(ledger.queues):
                continue
            if group.moving_from_id is None:
                groups.catch_up(ledger, group)
            elif not moves.follow_group(ledger, group):
                return False
        if seconds is not None and time.monotonic() - started > seconds:
            break
    return not group.behind
