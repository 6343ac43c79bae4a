from queues.access import scope
from queues.engine import edits, guard
from queues.inputs.base import Input
from queues.models import Item, Role, State
from queues.models.item import UNSTARTED
from queues.operations import flow_safety
from queues.operations.bulk.kind import BulkKind, Step
from queues.operations.items import role_to_change


class Deletion(Input):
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
        if step.parameters.with_dependents:
            if not _may_widen(step, step.items):
                ids = [item.pk for item in step.items if not item.watched or _may_widen(step, [item])]
                step.keep(ids, "Items that depend on them are running, or your role can't delete those")
            selection = edits.selection_of(step.items)
            flow_safety.cancel_dependents(step.actor, step.ledger, selection, guard.Change.CANCEL)
        step.keep_safe(guard.Change.CANCEL)
        edits.cancel(step.ledger, edits.selection_of(step.items))
        step.record("item.deleted")


def _may_widen(step: Step, items: list[Item]) -> bool:
    ids = guard.dependents(edits.selection_of(items), guard.Change.CANCEL)
    places = set(Item.objects.filter(id__among=ids).values_list("queue_id", "state"))
    return all(
        state != State.ACTIVE and scope.has_role(step.actor, step.ledger.queue(queue_id), Role.OPERATOR)
        for queue_id, state in places
    )
