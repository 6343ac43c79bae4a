from queues.engine import edits
from queues.inputs.items import PRIORITIES, PriorityChange
from queues.models import Role, State
from queues.models.item import UNSTARTED
from queues.operations import journal
from queues.operations.bulk.kind import BulkKind, Step
from queues.operations.items import role_to_change


class ChangePriority(BulkKind):
    name, label, past = "priority", "Change priority", "Changed the priority of"
    position = 70
    states = (*UNSTARTED, State.FAILED)
    parameters = PriorityChange

    def role_for(self, state: str) -> Role:
        return role_to_change(state)

    def apply(self, step: Step) -> None:
        name = step.parameters.priority
        others = [item.pk for item in step.items if item.priority != PRIORITIES[name]]
        step.keep(others, f"Their priority was {name} already")
        changes = {}
        for item in step.items:
            changes[item.pk] = journal.changes({"priority": item.get_priority_display()}, {"priority": name})
            edits.edit(step.ledger, item, priority=PRIORITIES[name])
        step.ledger.save(step.items)
        step.record("item.edited", changes)
