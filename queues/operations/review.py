"""Reviewing named attempts. Each call changes all of its items or none, and returns how many."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, edits, locked
from queues.errors import Invalid, NotFound, StaleVersion, WrongState
from queues.inputs.review import CorrectionInput, ReviewerInput, Seen, SpreadInput, StatusInput
from queues.models import Item, JournalEntry, Queue, ReviewStatus, Role, State
from queues.models.item import PAYLOADS
from queues.models.keys import parse_key
from queues.operations import flow_safety, verdicts

VERDICTS = ("item.retried", "item.verified", "item.abandoned", "item.deleted")


def set_reviewer(actor: Actor, asked: ReviewerInput) -> int:
    return _assign(actor, asked, [asked.reviewer] if asked.reviewer else [])


def spread(actor: Actor, asked: SpreadInput) -> int:
    return _assign(actor, asked, asked.reviewers)


def take(actor: Actor, seen: Seen) -> int:
    return _assign(actor, seen, [actor.name])


def set_status(actor: Actor, asked: StatusInput) -> int:
    """`InReview` and `None` reopen a closed review, and then take what has no reviewer, or unassign."""
    if asked.status == ReviewStatus.VERIFIED:
        return verify(actor, asked)
    if asked.status == ReviewStatus.RETRIED:
        return retry(actor, asked)
    with _as_seen(actor, asked, closed_too=True) as (ledger, items):
        verdicts.reopen(actor, ledger, items)
        if asked.status == ReviewStatus.NONE:
            verdicts.assign(actor, ledger, [item for item in items if item.reviewer_id], [])
        elif unassigned := [item for item in items if not item.reviewer_id]:
            users = verdicts.eligible([actor.name], {item.queue_id for item in unassigned})
            verdicts.assign(actor, ledger, unassigned, users)
    return len(items)


def reopen(actor: Actor, seen: Seen) -> int:
    return _decide(actor, seen, verdicts.reopen, closed_too=True)


def verify(actor: Actor, seen: Seen) -> int:
    return _decide(actor, seen, verdicts.verify)


def retry(actor: Actor, seen: Seen) -> int:
    return _decide(actor, seen, verdicts.retry)


def abandon(actor: Actor, seen: Seen) -> int:
    return _decide(actor, seen, verdicts.abandon)


def delete(actor: Actor, seen: Seen) -> int:
    return _decide(actor, seen, verdicts.delete)


def correct_and_retry(actor: Actor, asked: CorrectionInput) -> int:
    with _as_seen(actor, asked) as (ledger, items):
        if asked.version and any(item.version != asked.version for item in items):
            raise StaleVersion("Someone edited this item after you opened it.")
        verdicts.correct_and_retry(actor, ledger, items, asked)
    return len(items)


def find_seen(actor: Actor, seen: Seen) -> dict[Item, int]:
    """The items, each with the earliest attempt named: 0 where its own key was given."""
    named = {key: parse_key(key) for key in seen.unique_keys}
    found = Item.objects.filter(id__among=[parts.item_id for parts in named.values() if parts])
    items = {item.pk: item for item in found.defer(*PAYLOADS)}
    queues = Queue.objects.in_bulk({item.queue_id for item in items.values()})
    attempts: dict[Item, int] = {}
    for key, parts in named.items():
        item, missing = items.get(parts.item_id) if parts else None, f"There is no item “{key}”."
        if not parts or not item or item.nonce != parts.nonce or item.attempt < parts.attempt:
            raise NotFound(missing)
        if queue := queues.pop(item.queue_id, None):
            scope.require_role(actor, queue, Role.REVIEWER, missing=missing)
        attempts[item] = min(parts.attempt, attempts.get(item, parts.attempt))
    return attempts


def _assign(actor: Actor, seen: Seen, usernames: Sequence[str]) -> int:
    with _as_seen(actor, seen, closed_too=True) as (ledger, items):
        verdicts.assign(actor, ledger, items, verdicts.eligible(usernames, {item.queue_id for item in items}))
    return len(items)


def _decide(
    actor: Actor, seen: Seen, verdict: Callable[[Actor, Ledger, list[Item]], None], closed_too: bool = False
) -> int:
    with _as_seen(actor, seen, closed_too=closed_too) as (ledger, items):
        verdict(actor, ledger, items)
    return len(items)


@contextmanager
def _as_seen(actor: Actor, seen: Seen, *, closed_too: bool = False) -> Iterator[tuple[Ledger, list[Item]]]:
    """Lock the items, provided that each still lies failed on the attempt that was seen."""
    attempts = find_seen(actor, seen)
    homes = {item.pk: item.queue_id for item in attempts}
    with flow_safety.naming_stranded(actor), locked(*homes.values()) as ledger:
        selection = edits.selection_of(list(attempts))
        if dict(selection.values_list("id", "queue_id")) != homes:
            raise WrongState("One of these items has just been moved or removed. Look again.")
        items = ledger.load(selection.order_by("id"))
        for item in items:
            if not attempts[item] and not closed_too:
                raise Invalid(f"A verdict names an attempt: give the uniqueKey of {item}, not its key.")
            closed = item.review_status == ReviewStatus.VERIFIED and not closed_too
            if closed or item.state != State.FAILED or attempts[item] not in (0, item.attempt):
                raise _moved_on(item, attempts[item] or item.attempt)
        yield ledger, items


def _moved_on(item: Item, attempt: int) -> WrongState:
    for entry in JournalEntry.objects.filter(item_id=item.pk, action__in=VERDICTS).order_by("-id")[:100]:
        done = entry.action.removeprefix("item.")
        stands = done == "retried" or item.attempt == attempt
        if stands and entry.details.get("attempt", item.attempt) == attempt:
            message = f"{entry.actor} was first, and {done} {item}."
            return WrongState(
                message, key=item.key, by=entry.actor, action=entry.action, at=entry.at.isoformat()
            )
    if item.attempt != attempt:
        return WrongState(f"The item {item} has moved on to attempt {item.attempt:,}.", key=item.key)
    return WrongState(f"The item {item} is {item.state}, and has no failure to review.", key=item.key)
