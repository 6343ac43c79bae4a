from datetime import datetime
from uuid import UUID

from django.db.models import Count, Min, QuerySet

from batches.access import find_batch, visible_batches
from batches.inputs import BatchFilter, BatchSettings
from batches.models import Batch, Status
from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock
from queues.models import Item, Role, State
from queues.reports.paging import Page, page_of
from queues.reports.shape import Shape

RATE_SAMPLE = 1000
RATE_WINDOW_MS = 60_000


class BatchShape(Shape):
    id: UUID
    queue_id: UUID
    name: str
    status: Status
    paused: bool
    runs_requested: int
    runs_complete: int
    runs_failed: int
    runs_timeout: int
    runs_canceled: int
    archived: bool
    importing: bool
    error: str | None
    trigger_id: str | None
    batch_size: int
    on_trial: bool
    rows: int
    rows_skipped: int
    cut_at_line: int | None
    created: datetime
    creator: str
    started: datetime | None
    finished: datetime | None

    @classmethod
    def of(cls, batch: Batch, totals: dict[str, int] | None = None) -> "BatchShape":
        group = batch.group
        totals = totals or group.totals
        return cls(
            id=group.uuid,
            queue_id=batch.queue.uuid,
            name=batch.name,
            status=batch.status,
            paused=group.paused or batch.on_trial,
            runs_requested=totals["requested"],
            runs_complete=totals["completed"],
            runs_failed=totals["failed"],
            runs_timeout=totals["timeout"],
            runs_canceled=totals["canceled"],
            archived=batch.archived,
            importing=batch.importing,
            error=batch.error,
            trigger_id=batch.trigger.public_id if batch.trigger else None,
            batch_size=batch.batch_size,
            on_trial=batch.on_trial,
            rows=batch.rows,
            rows_skipped=batch.rows_skipped,
            cut_at_line=batch.cut_at_line,
            created=group.created_at,
            creator=batch.creator,
            started=group.started_at,
            finished=group.finished_at,
        )


class Again(Shape):
    settings: BatchSettings
    headers: list[str]


def get_batch(actor: Actor, batch_id: str | UUID) -> Batch:
    return find_batch(actor, batch_id, Role.VIEWER)


def settings_to_repeat(batch: Batch) -> BatchSettings:
    """Without what belonged to its own file and run: the layout, the name and the trial."""
    kept = {"batch_size", "columns", "date_order", "time_zone", "commit_type", "on_done_webhook_url"}
    return BatchSettings(
        **batch.settings.model_dump(include=kept),
        trigger_id=batch.trigger.public_id if batch.trigger else None,
        on_done_trigger_id=batch.on_done_trigger.public_id if batch.on_done_trigger else None,
    )


def again(actor: Actor, batch_id: str | UUID) -> Again:
    batch = find_batch(actor, batch_id, Role.OPERATOR)
    return Again(settings=settings_to_repeat(batch), headers=batch.headers)


def list_batches(actor: Actor, queue_id: str | UUID | None, wanted: BatchFilter) -> Page[Batch]:
    found = visible_batches(actor)
    if queue_id:
        found = found.filter(group__queue=scope.find_queue(actor, queue_id, Role.VIEWER))
    if wanted.archived != "all":
        found = found.filter(archived=wanted.archived == "true")
    if wanted.search:
        found = found.filter(group__label__icontains=wanted.search)
    return page_of(found, wanted)


def made_from(actor: Actor, digest: str) -> QuerySet[Batch]:
    """The batches that ran a file with the same bytes, newest first."""
    return visible_batches(actor).filter(file_digest=digest, rows__gt=0).order_by("-id")


def runs_a_second(batch: Batch) -> float | None:
    """Over the last minute while it runs, and over its whole life afterwards."""
    group, now = batch.group, clock.now()
    if group.started_at is None:
        return None
    if group.final_totals and group.finished_at:
        ran = sum(group.final_totals[outcome] for outcome in ("completed", "failed", "timeout"))
        return ran / max((group.finished_at - group.started_at).total_seconds(), 0.001)
    rate, since = 0.0, max(group.started_at, clock.later(now, -RATE_WINDOW_MS))
    for state in (State.COMPLETED, State.FAILED):
        last = Item.objects.filter(group=group, state=state).order_by("-id").values("id")[:RATE_SAMPLE]
        recent = Item.objects.filter(id__in=last, ended_at__gte=since)
        count, first = recent.aggregate(Count("id"), Min("ended_at")).values()
        rate += count / max((now - (first if count == RATE_SAMPLE else since)).total_seconds(), 0.001)
    return rate or None
