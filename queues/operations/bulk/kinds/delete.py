from collections.abc import Callable
from functools import partial

from queues.access import scope
from queues.engine import edits, guard
from queues.inputs.review import BulkReview
from queues.models import Item, Role, State
from queues.models.item import UNSTARTED
from queues.operations import flow_safety
from queues.operations.bulk.kind import BulkKind, Step
from queues.operations.items import role_to_change


class Deletion(BulkReview):
    with_dependents: bool = False


class Delete(BulkKind):
    name, label, past = "delete", "Delete", "Deleted"
    effect = "Deleted items never run. They stay listed as canceled until retention removes them."
    dangerous, position = True, 90
    states = (*UNSTARTED, State.COMPLETED, State.FAILED)
    parameters = Deletion

    def role_for(self, state: str) -> Role:
        return role_to_change(state)

    def apply(self, step: Step) -> None:
        if step.parameters.only_open:
            step.keep_open_reviews()
        if step.parameters.with_dependents:
            _delete_dependents(step)
        step.keep_safe(guard.Change.CANCEL)
        edits.cancel(step.ledger, edits.selection_of(step.items))
        step.record("item.deleted")


def _delete_dependents(step: Step) -> None:
    if step.action.shown_dependent_ids is not None:
        shown = {*step.action.shown_dependent_ids, *(item.pk for item in step.items)}
        _keep_unless(step, lambda ids: ids - shown, "Items depend on them that the confirmation didn't show")
    reason = "Items that depend on them are running, or your role can't delete those"
    _keep_unless(step, partial(_undeletable, step), reason)
    step.action.dependents_deleted += len(_dependents(step.items) - {item.pk for item in step.items})
    flow_safety.cancel_dependents(
        step.actor, step.ledger, edits.selection_of(step.items), guard.Change.CANCEL
    )


def _keep_unless(step: Step, barred: Callable[[set[int]], set[int]], reason: str) -> None:
    """Go on with the items that have no dependent which `barred` picks out."""
    dependents = _dependents(step.items)
    if staying := barred(dependents):
        together = {item.pk for item in step.items} | (dependents - staying)
        step.keep(guard.safe_part(together, guard.Change.CANCEL), reason)
        # The guard lets a failed parent stay behind, and yet it counts as a dependent.
        if barred(_dependents(step.items)):
            step.keep([i.pk for i in step.items if not (i.watched and barred(_dependents([i])))], reason)


def _dependents(items: list[Item]) -> set[int]:
    return set(guard.dependents(edits.selection_of(items), guard.Change.CANCEL))


def _undeletable(step: Step, item_ids: set[int]) -> set[int]:
    allowed = {
        pk for pk, queue in step.ledger.queues.items() if scope.has_role(step.actor, queue, Role.OPERATOR)
    }
    rows = Item.objects.filter(id__among=item_ids).values_list("id", "queue_id", "state")
    return {pk for pk, queue_id, state in rows if state == State.ACTIVE or queue_id not in allowed}
