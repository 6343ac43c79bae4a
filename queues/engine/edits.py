"""What people and background duties do to items. Each change passes the guard.

Items come from `ledger.load`, and these functions save them. The caller checks versions and roles.
"""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from queues import codec
from queues.engine import dedup, flows, guard, references, sql, transitions
from queues.engine.guard import Change
from queues.engine.ledger import Ledger
from queues.engine.place import Place
from queues.errors import FlowUnsafe, WrongState
from queues.models import Dependency, FailureKind, Item, OnChildFailure, ReviewStatus, State
from queues.models.fields import NEVER
from queues.models.item import FINAL, UNSTARTED, rank_of

ABANDONED = "Abandoned by a person."


def selection_of(items: Sequence[Item]) -> QuerySet[Item]:
    return Item.objects.filter(id__among=[item.pk for item in items])


def edit(ledger: Ledger, item: Item, **changes: bytes | int | str | datetime | None) -> None:
    """Change `content` (JSON), `priority`, `due_at`, `defer_at` or `reference`. The caller saves."""
    if item.state not in (*UNSTARTED, State.FAILED):
        raise WrongState(f"The item {item} is {item.state}, so it can't be edited.")
    queue = ledger.queue(item.queue_id)
    content, reference = changes.pop("content", None), changes.get("reference")
    if isinstance(reference, str) and reference != item.reference and references.taken(queue, [reference]):
        raise references.duplicate(reference)
    if isinstance(content, bytes) and content != codec.unseal(item.stored_content):
        item.stored_content = codec.seal(content, encrypted=queue.encrypted)
        item.revision += 1
    vars(item).update(changes)
    item.version += 1
    item.rank = rank_of(item.priority, item.due_at)
    if "defer_at" in changes and item.run_at != NEVER:
        item.run_at = max(item.defer_at or ledger.now, ledger.now)
        if item.state in (State.READY, State.DELAYED):
            transitions.requeue(ledger, item, item.run_at)


def cancel(ledger: Ledger, selection: QuerySet[Item]) -> int:
    """Soft-delete. Items that are canceled already are left as they are."""
    states = list(selection.values_list("id", "state"))
    if running := [pk for pk, state in states if state == State.ACTIVE]:
        raise WrongState(f"The item {Item.objects.get(pk=running[0])} is running, so it can't be deleted.")
    items = Item.objects.filter(id__among=[pk for pk, state in states if state != State.CANCELED])
    guard.require_safe(items, Change.CANCEL)
    items.filter(ended_at=None).update(ended_at=ledger.now)
    items.filter(run_at=NEVER).update(run_at=ledger.now)
    return len(ledger.move(items, state=State.CANCELED))


def remove(ledger: Ledger, items: Sequence[Item]) -> None:
    """Take finished items out of the database. Their groups' totals and their references stay."""
    if unfinished := [item for item in items if item.state not in FINAL]:
        raise WrongState(f"The item {unfinished[0]} is unfinished. Cancel it first.")
    guard.require_safe(selection_of(items), Change.REMOVE)
    flows.spread_news(ledger)
    for item in items:
        place = Place.of(item)
        ledger.count(place, None, 1, None)
        if item.group_id:
            removed = ledger.group(item.group_id).removed
            removed |= {counter: removed.get(counter, 0) + 1 for counter in place.counters}
    for queue_id in {item.queue_id for item in items}:
        kept = [
            item.reference for item in items if item.queue_id == queue_id and item.state != State.CANCELED
        ]
        references.reserve(ledger.queue(queue_id), kept)
    selection_of(items).only("id").delete()


def assign(ledger: Ledger, items: Sequence[Item], reviewer_ids: Sequence[UUID | None]) -> None:
    """Deal failed items out to these reviewers in turn. None unassigns."""
    _require_failed(items)
    for number, item in enumerate(items):
        item.reviewer_id = reviewer_ids[number % len(reviewer_ids)]
        item.review_status = ReviewStatus.IN_REVIEW if item.reviewer_id else ReviewStatus.NONE
    ledger.save(items)


def close_review(ledger: Ledger, items: Sequence[Item], *, abandon: bool = False) -> None:
    """Verify, or abandon: the items stay failed and leave the inbox."""
    _require_failed(items)
    guard.require_safe(selection_of(items), Change.GIVE_UP)
    for item in items:
        item.review_status = ReviewStatus.VERIFIED
        if abandon:
            vars(item).update(transitions.failure_values(FailureKind.ABANDONED, ABANDONED))
    ledger.save(items)


def retry(ledger: Ledger, items: Sequence[Item], *, by_person: bool = True) -> None:
    """Give failed items a new attempt. A person's retry renews their retries too."""
    _require_failed(items)
    if stopped := [item for item in items if transitions.is_stopped(ledger, item)]:
        raise WrongState(f"The item {stopped[0]} belongs to a stopped batch, so it can't run again.")
    guard.require_safe(selection_of(items), Change.RETRY)
    blocked, hopeless = _waiting_for_children(items)
    if stuck := [item for item in items if item.pk in hopeless]:
        raise FlowUnsafe(f"The item {stuck[0]} depends on a failed or deleted item. Retry that one first.")
    _drop_taken_keys(items)
    replaced = []
    for item in items:
        if by_person:
            item.revision += item.failure_kind in (FailureKind.BUSINESS, FailureKind.ABANDONED)
            item.review_status, item.retries = ReviewStatus.RETRIED, 0
        else:
            item.dlq_retries += 1
        item.stalls = item.throttles = 0
        replaced.append(transitions.replace_attempt(item, item.failure_kind or ""))
        transitions.requeue(ledger, item, max(item.defer_at or ledger.now, ledger.now))
        if item.pk in blocked:
            item.state = State.BLOCKED
    sql.insert_models(replaced)
    ledger.save(items)


def retryable(ledger: Ledger, items: Sequence[Item]) -> list[Item]:
    """The part of these items that `retry` accepts, for background duties."""
    failed = [
        item for item in items if item.state == State.FAILED and not transitions.is_stopped(ledger, item)
    ]
    safe = guard.safe_part([item.pk for item in failed], Change.RETRY)
    failed = [item for item in failed if item.pk in safe]
    if hopeless := _waiting_for_children(failed)[1]:
        hopeless = set(flows.ancestors(hopeless, "p.state = 'failed' AND p.on_child_failure = 'fail'"))
    return [item for item in failed if item.pk not in hopeless]


def _waiting_for_children(items: Sequence[Item]) -> tuple[set[int], set[int]]:
    """Once these items are retried together: those that must wait, and those that would wait in vain."""
    retried = {item.pk for item in items}
    policies = {item.pk: item.on_child_failure for item in items if item.on_child_failure}
    blocked, hopeless = set(), set()
    links = Dependency.objects.filter(parent_id__among=policies) if policies else Dependency.objects.none()
    for parent_id, child_id, state in links.values_list("parent_id", "child_id", "child__state"):
        state = State.READY if child_id in retried else state
        if not flows.is_met(state, policies[parent_id]):
            blocked.add(parent_id)
            if state == State.CANCELED or (
                state == State.FAILED and policies[parent_id] == OnChildFailure.FAIL
            ):
                hopeless.add(parent_id)
    return blocked, hopeless


def _drop_taken_keys(items: Sequence[Item]) -> None:
    """A key that went to a newer item while this one lay failed stays with the newer."""
    keyed = [item for item in items if item.dedup_key is not None]
    for queue_id in {item.queue_id for item in keyed}:
        ours = [item for item in keyed if item.queue_id == queue_id]
        holders = dedup.holders(queue_id, {item.dedup_key or "" for item in ours})
        taken = set(holders.values_list("dedup_key", flat=True))
        for item in ours:
            if item.dedup_key in taken:
                item.dedup_key = item.dedup_digest = None
            taken.add(item.dedup_key)


def _require_failed(items: Sequence[Item]) -> None:
    for item in items:
        if item.state != State.FAILED:
            raise WrongState(f"The item {item} is {item.state}, not failed.")
