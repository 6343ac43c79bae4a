"""Counts of failed items by cause and reviewer."""

from collections import Counter

from queues.engine import sql
from queues.engine.place import Place
from queues.models import FailureTally

KEY = ("queue_id", "group_id", "failure_kind", "cause", "reviewer_id", "review_status")


def key_of(failed: Place | FailureTally) -> tuple[object, ...]:
    return tuple(getattr(failed, name) for name in KEY)


def write(moves: Counter[Place]) -> None:
    changes: Counter[tuple[object, ...]] = Counter()
    for place, count in moves.items():
        changes[key_of(place)] += count
    if not any(changes.values()):
        return
    stored = FailureTally.objects.filter(
        queue_id__among={place.queue_id for place in moves}, cause__among={place.cause for place in moves}
    )
    old = [tally for tally in stored if key_of(tally) in changes]
    for tally in old:
        tally.count += changes.pop(key_of(tally))
    sql.update_models([tally for tally in old if tally.count], ["count"])
    if emptied := [tally.pk for tally in old if not tally.count]:
        FailureTally.objects.filter(id__among=emptied).delete()
    sql.insert_models(
        [FailureTally(count=n, **dict(zip(KEY, key, strict=True))) for key, n in changes.items() if n]
    )
