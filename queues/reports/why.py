"""Why a queue or an item isn't moving. The answer is None when it moves, or has nothing left to do."""

from collections import Counter
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, Sum

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock, throttle
from queues.models import Dependency, Item, ItemGroup, Lane, Queue, Role, State, Worker
from queues.models.fields import NEVER
from queues.models.item import PAYLOADS
from queues.reports import policies
from queues.reports.blockers import find_blocker, visible_queue_ids, waits_for_children
from queues.reports.holds import explain_holds
from queues.reports.reasons import Why, clock_time, counted, queue_control, time_until
from queues.triggers.outcome import Ending

PERFORMER_AWAY_AFTER = timedelta(minutes=5)
WORKERS_PAGE: dict[str, Any] = {"href": "/workers", "link": "Workers"}
THROTTLED = "throttled", "The endpoint asked for fewer requests (429)"
BLOCKER_IS: dict[str, str] = {
    State.FAILED: "has failed",
    State.CANCELED: "was deleted",
    State.HELD: "its batch holds",
    State.DELAYED: "is delayed",
    State.READY: "has yet to start",
    State.ACTIVE: "is running",
    State.BLOCKED: "waits for other work",
}


def why_queue(queue: Queue, actor: Actor | None = None) -> Why | None:
    """For a queue that the caller has found. Without an actor, no other queue is named."""
    return _Inquiry(actor).about_queue(queue)


def why_item(actor: Actor, item: Item) -> Why | None:
    scope.require_role(actor, item.queue, Role.VIEWER, missing="There is no such item.")
    if waits_for_children(item):
        return _children(actor, item)
    if item.state == State.HELD and item.group:
        return _batch(item.group)
    return _Inquiry(actor).about_item(item)


class _Inquiry:
    def __init__(self, actor: Actor | None) -> None:
        self.actor, self.now = actor, clock.now()

    def about_queue(self, queue: Queue) -> Why | None:
        if why := self._hold(queue):
            return why
        if queue.n_ready:
            return self._no_start(queue, _lanes_with_work(queue))
        return None if queue.n_active else self._nothing_ready(queue)

    def about_item(self, item: Item) -> Why | None:
        if item.state == State.ACTIVE and item.worker_id:
            return self._silent_worker(item)
        if item.state == State.DELAYED and item.run_at > self.now:
            return self._delay(item)
        if item.state not in (State.READY, State.DELAYED):
            return None
        why = self._hold(item.queue) or self._no_start(item.queue, [item.lane])
        return why or Why(cause="inLine", message="It is in line, and starts when its turn comes.")

    def _hold(self, queue: Queue) -> Why | None:
        return next(explain_holds(queue, self.now, self.actor), None)

    def _no_start(self, queue: Queue, lanes: list[str]) -> Why | None:
        for_workers = any(lane != Lane.PERFORMER for lane in lanes)
        if for_workers and not self._slots:
            return Why(cause="noWorker", message="No worker is alive.", tone="error", **WORKERS_PAGE)
        return (
            self._limit(queue)
            or (self._busy_workers(queue) if for_workers else None)
            or (self._absent_performer(queue) if Lane.PERFORMER in lanes else None)
        )

    def _limit(self, queue: Queue) -> Why | None:
        if queue.throttled_until and throttle.is_waiting(queue, self.now):
            cause, words = THROTTLED
            message = f"{words}: the next item starts in {time_until(queue.throttled_until, self.now)}."
            return Why(cause=cause, message=message, **queue_control(queue))
        if wait_ms := policies.rate_wait_ms(queue, self.now):
            wait = time_until(clock.later(self.now, wait_ms), self.now)
            message = f"At its rate limit: the next item starts in {wait}."
            return Why(cause="rateLimit", message=message, **queue_control(queue))
        if policies.is_saturated(queue):
            slots = queue.concurrency_limit
            message = "Its only slot is busy." if slots == 1 else f"All {slots:,} slots are busy."
            return Why(cause="concurrency", message=message, **queue_control(queue))
        if (most := throttle.most_in_flight(queue, self.now)) and queue.n_active >= most:
            cause, words = THROTTLED
            return Why(cause=cause, message=f"{words}: {most:,} may run at once.", **queue_control(queue))
        return None

    def _busy_workers(self, queue: Queue) -> Why | None:
        if self._running.total() < self._slots:
            return None
        higher = [other for other in self._running if other.priority > queue.priority]
        if not higher:
            return Why(cause="workersBusy", message="Every worker is busy.", **WORKERS_PAGE)
        busiest = max(higher, key=self._running.__getitem__)
        named = (
            f", “{busiest.name}”," if self.actor and scope.has_role(self.actor, busiest, Role.VIEWER) else ""
        )
        message = f"A queue of higher priority{named} has the workers."
        return Why(cause="higherQueue", message=message, **WORKERS_PAGE)

    def _absent_performer(self, queue: Queue) -> Why | None:
        seen_at = queue.performer_seen_at
        if seen_at and self.now - seen_at < PERFORMER_AWAY_AFTER:
            return None
        since = f" since {clock_time(seen_at, self.now)}" if seen_at else ""
        message = f"Items with no trigger wait for a performer, and none has been seen{since}."
        href = f"/queues/{queue.code}"
        return Why(cause="noPerformer", message=message, tone="warning", href=href, link="Queue settings")

    def _nothing_ready(self, queue: Queue) -> Why | None:
        items = f"/items?queue={queue.code}&state="
        if queue.n_delayed:
            soonest = Item.objects.filter(queue=queue, state=State.DELAYED).order_by("run_at", "id")
            for item in soonest.only("run_at", "lane", "attempt", "throttles")[:1]:
                if item.run_at <= self.now:
                    return self._no_start(queue, [item.lane])
                if item.run_at != NEVER:
                    cause, words = THROTTLED if _was_throttled(item) else ("delayed", "Nothing is ready")
                    message = f"{words}: the next delayed item is due in {time_until(item.run_at, self.now)}."
                    return Why(cause=cause, message=message, href=f"{items}delayed", link="Delayed items")
        if queue.n_held:
            message = (
                f"Nothing is ready: a batch that is paused or on trial holds {counted(queue.n_held, 'item')}."
            )
            return Why(cause="batch", message=message, href=f"{items}paused", link="Held items")
        if queue.n_blocked:
            message = f"Nothing is ready: unfinished children hold back {counted(queue.n_blocked, 'item')}."
            return Why(
                cause="children", message=message, href=f"{items}waitingChildren", link="Waiting parents"
            )
        return None

    def _delay(self, item: Item) -> Why:
        if item.run_at == NEVER:
            message = "It follows a running item with the same deduplication key."
            return Why(cause="followUp", message=message)
        if item.run_at != item.defer_at and item.attempt > 1:
            cause, words = THROTTLED if _was_throttled(item) else ("backoff", "Waiting to try again")
        elif item.dedup_key is not None and item.queue.cooldown_ms:
            cause, words = "cooldown", "Cooling down"
        else:
            cause, words = "deferred", "Deferred"
        left, until = time_until(item.run_at, self.now), clock_time(item.run_at, self.now)
        return Why(cause=cause, message=f"{words}: it is due in {left}, at {until}.")

    def _silent_worker(self, item: Item) -> Why | None:
        if Worker.objects.alive(self.now).filter(pk=item.worker_id or 0).exists():
            return None
        outlook = (
            "stall detection will take it back" if item.queue.stall_enabled else "stall detection is off"
        )
        message = f"Its worker has gone silent, and {outlook}."
        return Why(cause="silentWorker", message=message, tone="error", **WORKERS_PAGE)

    @cached_property
    def _slots(self) -> int:
        return Worker.objects.alive(self.now).aggregate(slots=Sum("slots"))["slots"] or 0

    @cached_property
    def _running(self) -> Counter[Queue]:
        """How many of the living workers' slots each queue has."""
        busy = Queue.objects.filter(n_active__gt=0).in_bulk()
        running = Item.objects.filter(
            queue_id__among=list(busy), state=State.ACTIVE, worker__in=Worker.objects.alive(self.now)
        )
        return Counter(
            {busy[pk]: count for pk, count in running.values_list("queue_id").annotate(Count("id"))}
        )


def _was_throttled(item: Item) -> bool:
    last = item.attempts.filter(attempt=item.attempt - 1, ending=Ending.THROTTLED)
    return item.throttles > 0 and last.exists()


def _lanes_with_work(queue: Queue) -> list[str]:
    lanes = [lane for lane in Lane.values if lane in queue.heads]
    # A lane keeps its head until a claim finds it empty.
    ready = Item.objects.filter(queue=queue, state=State.READY)
    return lanes if len(lanes) == 1 else [lane for lane in lanes if ready.filter(lane=lane).exists()]


def _batch(group: ItemGroup) -> Why:
    if group.moving_from_id:
        status = "is moving to another queue"
    elif group.trial_size is not None:
        status = "is on trial, and this item is not one of the trial rows"
    else:
        status = "is paused" if group.paused else "is letting its items go"
    message = f"Its batch “{group.label}” {status}."
    return Why(
        cause="batch", message=message, tone="warning", href=f"/batches/{group.uuid}", link="Open the batch"
    )


def _children(actor: Actor, item: Item) -> Why | None:
    queue_ids = visible_queue_ids(actor)
    blocker = find_blocker(item, queue_ids)
    child = blocker and Item.objects.defer(*PAYLOADS).filter(pk=blocker.item_id).first()
    blocked = item.state == State.BLOCKED
    if not blocker or not child:
        message = "Waiting on work in a folder that you can't see."
        return Why(cause="children", message=message) if blocked else None
    gave_up = blocker.state in (State.FAILED, State.CANCELED)
    if not blocked and not gave_up:
        return None
    which = f"its child “{child}”" if len(blocker.path) == 1 else f"“{child}”, further down its flow"
    message = f"{'Waiting on' if blocked else 'Failed because of'} {which}, which {BLOCKER_IS[blocker.state]}"
    unmet = Dependency.objects.filter(parent=item, met=False, child__queue_id__among=queue_ids)
    if blocked and (others := unmet.count() - 1) > 0:
        message += f", and on {counted(others, 'other item')}"
    return Why(
        cause="failedChild" if gave_up else "children",
        message=f"{message}.",
        tone="error" if gave_up else "info",
        href=f"/items/{child.key}",
        link="Open the blocker",
    )
