"""Is everything fine? The number of queries doesn't grow with the queues or their items."""

from collections import Counter
from datetime import datetime
from uuid import UUID

from pydantic import Field

from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.overview import OverviewFilter, TroubleKind
from queues.models import Folder, Queue, Role
from queues.reports import backlog
from queues.reports.counts import CardCounts, card_counts
from queues.reports.health import engine_health
from queues.reports.shape import Listing, Shape
from queues.reports.trouble import Trouble, find_troubles


class QueueRow(Shape):
    id: UUID
    code: str
    name: str
    folder: str
    holds: list[str]
    counts: CardCounts
    overdue: int = Field(description=f"Counted up to {backlog.OVERDUE_CAP:,}.")
    oldest_wait_ms: float | None
    time_to_empty_ms: float | None
    ended_per_minute: list[int] = Field(description="The last 30 minutes, oldest first.")


class OverviewShape(Shape):
    workers_alive: int
    upkeep_alive: bool
    upkeep_seen: datetime | None
    trouble: list[Trouble] = Field(description="For the first five queues of each kind.")
    troubled_queues: dict[TroubleKind, int]
    queue_count: int
    busy_count: int
    troubled_count: int
    unused: bool = Field(description="None of the queues holds an item, or has ever started one.")
    counts: CardCounts
    queues: Listing[QueueRow]


def watched_queues(actor: Actor) -> list[Queue]:
    queues = scope.queues(actor, Role.VIEWER).defer("description", "metadata", "stored_webhook_secret")
    return sorted(queues, key=lambda queue: (queue.name.casefold(), queue.pk))


def overview(actor: Actor, wanted: OverviewFilter) -> OverviewShape:
    health, queues = engine_health(), watched_queues(actor)
    paths = dict(
        Folder.objects.filter(pk__in={queue.folder_id for queue in queues}).values_list("id", "path")
    )
    troubles = find_troubles(actor, queues, health.now)
    ids: dict[str, set[int]] = {
        "all": {queue.pk for queue in queues},
        "busy": {queue.pk for queue in queues if queue.n_unfinished},
        "trouble": set().union(*troubles.queue_ids.values()),
        **{str(kind): troubled for kind, troubled in troubles.queue_ids.items()},
    }
    search = wanted.search.strip().casefold()
    matches = [
        queue
        for queue in queues
        if queue.pk in ids[wanted.show]
        and search in f"{queue.name}\n{queue.code}\n{paths[queue.folder_id]}".casefold()
    ]
    start = int(wanted.cursor or 0)
    end = start + wanted.limit
    counts = {queue.pk: card_counts(queue) for queue in queues}
    totals: Counter[str] = Counter(dict.fromkeys(CardCounts.model_fields, 0))
    for cards in counts.values():
        totals.update(vars(cards))
    page = matches[start:end]
    waits, ended = backlog.oldest_wait_ms(page, health.now), backlog.ended_per_minute(page, health.now)
    rows = [
        QueueRow(
            id=queue.uuid,
            code=queue.code,
            name=queue.name,
            folder=paths[queue.folder_id],
            holds=queue.holds,
            counts=counts[queue.pk],
            overdue=troubles.overdue[queue.pk],
            oldest_wait_ms=waits.get(queue.pk),
            time_to_empty_ms=backlog.ms_to_empty(queue, ended[queue.pk], waits.get(queue.pk), health.now),
            ended_per_minute=ended[queue.pk],
        )
        for queue in page
    ]
    return OverviewShape(
        workers_alive=health.workers,
        upkeep_alive=health.upkeep,
        upkeep_seen=health.upkeep_at,
        trouble=troubles.shown,
        troubled_queues={kind: len(troubled) for kind, troubled in troubles.queue_ids.items()},
        queue_count=len(queues),
        busy_count=len(ids["busy"]),
        troubled_count=len(ids["trouble"]),
        unused=not any(queue.n_items or queue.claims for queue in queues),
        counts=CardCounts(**totals),
        queues=Listing(items=rows, next=str(end) if end < len(matches) else None),
    )
