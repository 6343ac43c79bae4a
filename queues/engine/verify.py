"""Recount everything, and check the promises against the data."""

from collections import Counter
from collections.abc import Iterator

from django.db.models import Count, Exists, F, Min, OuterRef, Q, Sum

from queues.engine import flows, tallies
from queues.engine.locks import locked
from queues.engine.place import Place
from queues.models import (
    Attempt,
    Dependency,
    Item,
    ItemGroup,
    Lane,
    OnChildFailure,
    Queue,
    ReviewStatus,
    State,
)
from queues.models.counts import COUNTERS
from queues.models.fields import NEVER
from queues.models.item import UNFINISHED


def problems() -> list[str]:
    """Each queue is locked while it is counted, so this is safe on a live install."""
    found = []
    for queue_id in Queue.objects.values_list("id", flat=True):
        with locked(queue_id) as ledger:
            if queue := ledger.queues.get(queue_id):
                checks = (_counts, _groups, _order, _flows, _attempts)
                found += [f"Queue {queue.code}: {problem}" for check in checks for problem in check(queue)]
    if orphans := Item.objects.filter(~Exists(Queue.objects.filter(pk=OuterRef("queue_id")))).count():
        found.append(f"{orphans} items belong to no queue")
    return found


def _recount(owner: Queue | ItemGroup) -> Counter[Place]:
    return Counter(
        {Place(*row[:-1]): row[-1] for row in owner.items.values_list(*Place._fields).annotate(Count("id"))}
    )


def _wrong_counters(owner: Queue | ItemGroup, places: Counter[Place]) -> Iterator[str]:
    for counter in COUNTERS:
        actual = sum(count for place, count in places.items() if counter in place.counters)
        if getattr(owner, counter) != actual:
            yield f"the {counter[2:]} count is {getattr(owner, counter)}, but there are {actual} such items"


def _counts(queue: Queue) -> Iterator[str]:
    places = _recount(queue)
    yield from _wrong_counters(queue, places)
    difference = Counter({tallies.key_of(tally): tally.count for tally in queue.failure_tallies.all()})
    for place, count in places.items():
        if place.state == State.FAILED:
            difference[tallies.key_of(place)] -= count
    if any(difference.values()):
        yield "the counts of failures by cause and reviewer differ from the items"


def _groups(queue: Queue) -> Iterator[str]:
    for group in queue.groups.filter(moving_from=None):
        wrong = list(_wrong_counters(group, _recount(group)))
        removed = sum(group.removed.get(f"n_{state}", 0) for state in State.values)
        if group.n_items + removed != group.entered:
            wrong.append(f"{group.entered} items entered, but {group.n_items + removed} are accounted for")
        if group.staged != (group.chunks.aggregate(size=Sum("size"))["size"] or 0):
            wrong.append("its staged rows differ from their count")
        if totals := group.final_totals:
            if totals["requested"] != sum(totals.values()) - totals["requested"]:
                wrong.append("it finished before all its items had ended")
        elif group.accepted_at and not group.staged and not group.n_unfinished:
            wrong.append("all its items have ended, but it has not finished")
        if group.n_held and not (group.behind or group.holding or group.trial_size is not None):
            wrong.append("it has held items, but nothing holds it")
        yield from (f"batch {group.uuid}: {problem}" for problem in wrong)


def _order(queue: Queue) -> Iterator[str]:
    """Nothing that waits may be out of the workers' sight."""
    for lane in Lane.values:
        first = (
            queue.items.filter(state=State.READY, lane=lane)
            .order_by("rank", "id")
            .values_list("rank", "id")[:1]
        )
        if first and (lane not in queue.heads or list(first[0]) < queue.heads[lane]):
            yield f"the ready item {first[0][1]} would never be claimed"
    due = queue.items.filter(state=State.DELAYED, run_at__lt=NEVER).aggregate(first=Min("run_at"))["first"]
    if due and due < (queue.next_due_at or NEVER):
        yield "a delayed item would be released late"
    ahead = queue.items.filter(dedup_digest=OuterRef("dedup_digest"), state__in=UNFINISHED, run_at__lt=NEVER)
    if queue.items.filter(~Exists(ahead.filter(watched=True)), state=State.DELAYED, run_at=NEVER).exists():
        yield "a follow-up waits behind nothing"


def _flows(queue: Queue) -> Iterator[str]:
    links = Dependency.objects.filter(parent__queue=queue)
    for parent_id, state, policy, met, child_state, review, stopped_at, watched in links.values_list(
        *("parent_id", "parent__state", "parent__on_child_failure", "met"),
        *("child__state", "child__review_status", "child__group__stopped_at", "child__watched"),
    ).filter(parent__state__in=UNFINISHED):
        closed = child_state == State.FAILED and (
            review == ReviewStatus.VERIFIED or policy == OnChildFailure.FAIL
        )
        if met != flows.is_met(child_state, policy) or not watched:
            yield f"the item {parent_id} has missed a change to a child"
        elif not met and state != State.BLOCKED:
            yield f"the item {parent_id} went ahead of a child"
        elif not met and (closed or child_state == State.CANCELED or (stopped_at and policy != "ignore")):
            yield f"the item {parent_id} waits for a child that will never complete"
    unmet = Dependency.objects.filter(parent_id=OuterRef("pk"), met=False)
    for item_id in queue.items.filter(~Exists(unmet), state=State.BLOCKED).values_list("id", flat=True):
        yield f"the item {item_id} is blocked by nothing"


def _attempts(queue: Queue) -> Iterator[str]:
    past = Attempt.objects.filter(item_id=OuterRef("pk"))
    retried = queue.items.filter(Q(attempt__gt=1) | Exists(past)).annotate(recorded=Count("attempts"))
    if count := retried.exclude(recorded=F("attempt") - 1).count():
        yield f"{count} items have an attempt without exactly one recorded outcome"
