"""Items whose reviewer may no longer review them go back to Unassigned."""

import time

from django.db.models import QuerySet

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import STEP, edits, locked
from queues.models import Item, Queue, ReviewStatus, Role, State, User
from queues.operations import journal


def in_review() -> QuerySet[Item]:
    queues = Queue.objects.filter(n_failed__gt=0).values("pk")
    return Item.objects.filter(queue__in=queues, state=State.FAILED, review_status=ReviewStatus.IN_REVIEW)


def free(reviewer: User | None = None, *, seconds: float) -> bool:
    """Everyone's, or one user's. Returns whether it finished in the time."""
    deadline = time.monotonic() + seconds
    held = in_review().filter(reviewer=reviewer) if reviewer else in_review().exclude(reviewer=None)
    pairs = list(held.values_list("reviewer_id", "queue_id").distinct())
    for user in User.objects.filter(pk__in={user_id for user_id, _ in pairs}):
        allowed = set(scope.queues(Actor.of(user), Role.REVIEWER).values_list("pk", flat=True))
        for queue_id in {queue_id for user_id, queue_id in pairs if user_id == user.pk} - allowed:
            while _free_some(user, queue_id):
                if time.monotonic() > deadline:
                    return False
    return True


def _free_some(user: User, queue_id: int) -> bool:
    with locked(queue_id) as ledger:
        queue = ledger.queue(queue_id)
        user.refresh_from_db()
        if scope.has_role(Actor.of(user), queue, Role.REVIEWER):
            return False
        theirs = in_review().filter(queue_id=queue_id, reviewer=user).values_list("pk", flat=True)
        items = ledger.load(Item.objects.filter(id__among=list(theirs[:STEP])))
        if items:
            edits.assign(ledger, items, [None])
            change = journal.changes({"reviewer": user.username}, {"reviewer": None})
            journal.record_loaded(
                Actor.system(), "item.unassigned", ledger, items, {item.pk: change for item in items}
            )
        return bool(items)
