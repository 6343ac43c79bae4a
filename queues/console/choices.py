"""What the console's selects offer. Names that two folders use are told apart."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models.functions import Lower

from queues.access import scope
from queues.access.actor import Actor
from queues.models import Queue, Role, Trigger

Choices = list[tuple[str, str]]


def folder_choices(actor: Actor, role: Role) -> Choices:
    return [(path, path) for path in scope.folders(actor, role).values_list("path", flat=True)]


def queue_choices(actor: Actor, *roles: Role, but: Queue | None = None, value: str = "code") -> Choices:
    # Told apart by code, since a shared queue's own folder may be one that the actor can't see.
    queues = scope.queues(actor, *roles).exclude(pk=but.pk if but else 0).order_by(Lower("name"), "id")
    return _told_apart(list(queues.values_list(value, "name", "code")))


def trigger_choices(actor: Actor) -> Choices:
    triggers = scope.triggers(actor, *scope.MAY_ADD).select_related("folder").order_by(Lower("name"), "id")
    return _told_apart([(trigger.public_id, trigger.name, trigger.folder) for trigger in triggers])


def offer(form: Any, name: str, choices: Iterable[tuple[str, str]]) -> None:
    form.fields[name].choices = list(choices)


def keep_offering(form: Any, name: str, label: str) -> None:
    """The stored value stays on offer, even if this user could not choose it afresh."""
    choices = dict(form.fields[name].choices)
    choices.setdefault(form.initial[name], label)
    offer(form, name, choices.items())


def keep_offering_trigger(form: Any, actor: Actor, trigger: Trigger | None) -> None:
    if trigger:
        keep_offering(form, "trigger_id", trigger_name(actor, trigger))


def trigger_name(actor: Actor, trigger: Trigger) -> str:
    """A queue or a batch may use a trigger that its reader can't see."""
    is_seen = actor.has_role_in(trigger.folder_id, Role.VIEWER)
    return trigger.name if is_seen else "A trigger in another folder"


def _told_apart(rows: Sequence[tuple[object, str, object]]) -> Choices:
    uses = Counter(name for _, name, _ in rows)
    return [(str(value), name if uses[name] == 1 else f"{name} ({mark})") for value, name, mark in rows]
