"""What a review does to failed items that are locked and loaded, whether few were named or many matched."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from pydantic_core import to_json

from queues.access import reviewers
from queues.access.actor import Actor
from queues.engine import Ledger, edits
from queues.errors import Invalid, TooLarge
from queues.inputs.base import parse
from queues.inputs.review import CorrectedContent, Correction
from queues.models import Item, ReviewStatus, User
from queues.operations import journal
from queues.portions import portions

# Contents are read this many at a time: each can be 1 MiB.
CONTENTS_AT_ONCE = 100


def eligible(usernames: Sequence[str], queue_ids: set[int]) -> list[User]:
    known = {user.username: user for user in reviewers.of_queues(queue_ids)} if usernames else {}
    require_eligible(usernames, known)
    return [known[name] for name in dict.fromkeys(usernames)]


def require_eligible(usernames: Sequence[str], known: Collection[str]) -> None:
    for name in usernames:
        if name not in known:
            raise Invalid(f"“{name}” is not an active reviewer in the folders of these items.")


def assign(actor: Actor, ledger: Ledger, items: Sequence[Item], users: Sequence[User]) -> None:
    """Deal the items out in turn, or unassign them. A verdict that was given stands."""
    closed = [item for item in items if item.review_status == ReviewStatus.VERIFIED]
    edits.assign(ledger, items, [user.pk for user in users] or [None])
    if closed:
        edits.close_review(ledger, closed)
    if users:
        names = {user.pk: user.username for user in users}
        _record(actor, ledger, "item.assigned", items, lambda item: {"reviewer": names[item.reviewer_id]})
    else:
        _record(actor, ledger, "item.unassigned", items)


def reopen(actor: Actor, ledger: Ledger, items: Sequence[Item]) -> None:
    if closed := [item for item in items if item.review_status == ReviewStatus.VERIFIED]:
        edits.assign(ledger, closed, [item.reviewer_id for item in closed])
        _record(actor, ledger, "item.reopened", closed)


def verify(actor: Actor, ledger: Ledger, items: Sequence[Item]) -> None:
    edits.close_review(ledger, items)
    _record(actor, ledger, "item.verified", items)


def abandon(actor: Actor, ledger: Ledger, items: Sequence[Item]) -> None:
    edits.close_review(ledger, items, abandon=True)
    _record(actor, ledger, "item.abandoned", items)


def delete(actor: Actor, ledger: Ledger, items: Sequence[Item]) -> None:
    edits.cancel(ledger, edits.selection_of(items))
    _record(actor, ledger, "item.deleted", items)


def retry(actor: Actor, ledger: Ledger, items: Sequence[Item]) -> None:
    _record(actor, ledger, "item.retried", items)
    edits.retry(ledger, ledger.load(edits.selection_of(items), "stored_error"))


def correct_and_retry(actor: Actor, ledger: Ledger, items: Sequence[Item], correction: Correction) -> None:
    for some in portions(items, CONTENTS_AT_ONCE):
        _correct(actor, ledger, ledger.load(edits.selection_of(some), "stored_content"), correction)
    retry(actor, ledger, items)


def _correct(actor: Actor, ledger: Ledger, items: Sequence[Item], correction: Correction) -> None:
    removed, changes = set(correction.remove), {}
    named = removed | correction.set.keys()
    for item in items:
        before = item.content
        after = {name: value for name, value in before.items() if name not in removed} | correction.set
        if (content := to_json(after)) == to_json(before):
            continue
        try:
            parse(CorrectedContent, {"content": after})
        except TooLarge as error:
            raise TooLarge(f"The item {item} can't take this correction. {error.message}") from None
        edits.edit(ledger, item, content=content)
        changes[item.pk] = {
            side: {"content": {name: value for name, value in values.items() if name in named}}
            for side, values in (("before", before), ("after", after))
        }
    changed = [item for item in items if item.pk in changes]
    ledger.save(changed)
    _record(actor, ledger, "item.corrected", changed, lambda item: changes[item.pk])


def _record(
    actor: Actor,
    ledger: Ledger,
    action: str,
    items: Sequence[Item],
    facts: Callable[[Any], dict[str, Any]] = lambda item: {},
) -> None:
    details = {item.pk: {"attempt": item.attempt, **facts(item)} for item in items}
    journal.record_loaded(actor, action, ledger, items, details)
