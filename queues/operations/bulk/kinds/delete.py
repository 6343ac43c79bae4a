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
        _keep_if(step, shown.issuperset, "Items depend on them that the confirmation didn't show")
    reason = "Items that depend on them are running, or your role can't delete those"
    _keep_if(step, partial(_may_delete, step), reason)
    step.action.dependents_deleted += len(_dependents(step.items) - {item.pk for item in step.items})
    flow_safety.cancel_dependents(
        step.actor, step.ledger, edits.selection_of(step.items), guard.Change.CANCEL
    )


def _keep_if(step: Step, acceptable: Callable[[set[int]], bool], reason: str) -> None:
    """Go on with the items whose dependents are acceptable."""
    if not acceptable(_dependents(step.items)):
        kept = [item.pk for item in step.items if not item.watched or acceptable(_dependents([item]))]
        step.keep(kept, reason)


def _dependents(items: list[Item]) -> set[int]:
    return set(guard.dependents(edits.selection_of(items), guard.Change.CANCEL))


def _may_delete(step: Step, item_ids: set[int]) -> bool:
    places = set(Item.objects.filter(id__among=item_ids).values_list("queue_id", "state"))
    return all(
        state != State.ACTIVE and scope.has_role(step.actor, step.ledger.queue(queue_id), Role.OPERATOR)
        for queue_id, state in places
    )
