"""Who does the work. Counts cover only the queues that the actor may see."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any, Literal

from django.db.models import Count, Min, Q

from queues.access import scope
from queues.access.actor import Actor
from queues.models import Item, Queue, Role, State, User, Worker
from queues.models.worker import SILENT_AFTER
from queues.reports.health import engine_health
from queues.reports.shape import Shape

# Rows of processes that have ended are kept, because attempts name them. Only the newest are read.
RECENT_ROWS = 10
RECENT = timedelta(days=1)


class Load(Shape):
    """The active items of one queue, in the hands of one worker or performer."""

    queue: str
    queue_name: str
    count: int
    since: datetime


class WorkerShape(Shape):
    id: int
    name: str
    status: Literal["working", "idle", "silent", "stopped"]
    slots: int
    slots_in_use: int
    started: datetime
    last_heartbeat: datetime
    running: list[Load]


class PerformerShape(Shape):
    name: str
    running: list[Load]


class Sighting(Shape):
    queue: str
    queue_name: str
    seen: datetime


class WorkersShape(Shape):
    alive: int
    slots: int
    slots_in_use: int
    upkeep_alive: bool
    upkeep_seen: datetime | None
    workers: list[WorkerShape]
    performers: list[PerformerShape]
    performers_seen: list[Sighting]


def workers(actor: Actor) -> WorkersShape:
    health = engine_health()
    now, queues = health.now, scope.queues(actor, Role.VIEWER)
    by_worker, by_performer = _loads(list(queues.filter(n_active__gt=0).only("name", "code")))
    rows = _rows(now, list(by_worker)) if scope.folders(actor, Role.VIEWER).exists() else []
    shapes = [_shape(worker, by_worker.get(worker.pk, []), now) for worker in rows]
    alive = [shape for shape in shapes if shape.status in ("working", "idle")]
    seen = queues.filter(performer_seen_at__gt=now - RECENT).order_by("-performer_seen_at")[:50]
    return WorkersShape(
        alive=health.workers,
        slots=sum(shape.slots for shape in alive),
        slots_in_use=sum(shape.slots_in_use for shape in alive),
        upkeep_alive=health.upkeep,
        upkeep_seen=health.upkeep_at,
        workers=sorted(shapes, key=lambda shape: (shape.status not in ("working", "idle"), shape.name)),
        performers=[
            PerformerShape(name=user.username, running=by_performer[user.pk])
            for user in User.objects.filter(pk__in=by_performer).order_by("username")
        ],
        performers_seen=[
            Sighting(queue=code, queue_name=name, seen=at)
            for code, name, at in seen.values_list("code", "name", "performer_seen_at")
            if at
        ],
    )


def _loads(queues: list[Queue]) -> tuple[dict[int, list[Load]], dict[Any, list[Load]]]:
    by_id = {queue.pk: queue for queue in queues}
    by_worker: dict[int, list[Load]] = defaultdict(list)
    by_performer: dict[Any, list[Load]] = defaultdict(list)
    active = Item.objects.filter(queue_id__among=by_id, state=State.ACTIVE)
    rows = active.values_list("worker_id", "performer_id", "queue_id").annotate(
        Count("id"), Min("started_at")
    )
    for worker_id, performer_id, queue_id, count, since in rows.order_by("queue_id"):
        queue = by_id[queue_id]
        load = Load(queue=queue.code, queue_name=queue.name, count=count, since=since)
        (by_performer[performer_id] if performer_id else by_worker[worker_id]).append(load)
    return by_worker, by_performer


def _rows(now: datetime, busy_ids: list[int]) -> set[Worker]:
    newest = Worker.objects.order_by("-pk").values("pk")[:RECENT_ROWS]
    others = Q(id__among=busy_ids) | Q(pk__in=newest, heartbeat_at__gt=now - RECENT)
    return {*Worker.objects.alive(now), *Worker.objects.filter(others)}


def _shape(worker: Worker, running: list[Load], now: datetime) -> WorkerShape:
    silent = now - worker.heartbeat_at >= SILENT_AFTER
    return WorkerShape(
        id=worker.pk,
        name=str(worker),
        status="stopped" if worker.stopped else "silent" if silent else "working" if running else "idle",
        slots=worker.slots,
        slots_in_use=sum(load.count for load in running),
        started=worker.started_at,
        last_heartbeat=worker.heartbeat_at,
        running=running,
    )
