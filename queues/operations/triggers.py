"""Creating and changing HTTP triggers, and moving triggers between folders."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from yarl import URL

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock
from queues.errors import Duplicate, Forbidden, Invalid, StaleVersion, WrongState
from queues.inputs.triggers import TriggerChanges, TriggerInput
from queues.models import Folder, ItemGroup, Queue, Role, Trigger, TriggerKind
from queues.models.item import UNFINISHED
from queues.operations import journal
from queues.outbound import addresses
from queues.triggers import template

JOURNALED = ("name", "description", "url", "method", "body", "timeout_ms", "repeatable")


def create_trigger(actor: Actor, new: TriggerInput) -> Trigger:
    trigger = Trigger(folder=scope.find_folder(actor, new.folder, Role.MANAGER))
    _check_url(actor, new.url)
    with transaction.atomic():
        _configure(actor, trigger, new.model_dump(exclude={"folder"}))
        trigger.save()
        journal.record(actor, "trigger.created", trigger)
    return trigger


def update_trigger(actor: Actor, id_or_name: str | UUID, changes: TriggerChanges) -> Trigger:
    trigger = scope.find_trigger(actor, id_or_name, Role.MANAGER)
    values = changes.model_dump(exclude_unset=True, exclude={"version"})
    if trigger.kind != TriggerKind.HTTP:
        if set(values) - {"folder"}:
            raise WrongState(f"“{trigger}” is declared in code. Only its folder can be changed here.")
        if not actor.is_superuser:
            raise Forbidden("Only a superuser can move a trigger that is declared in code.")
    if values.get("url") == trigger.url:
        del values["url"]
    if "url" in values:
        _check_url(actor, changes.url)
    if "folder" in values:
        values["folder"] = scope.find_folder(actor, changes.folder, Role.MANAGER)
    with transaction.atomic():
        trigger = _lock(actor, trigger)
        if changes.version not in (None, trigger.version):
            message = "Someone has changed this trigger since you read it. Nothing was saved."
            raise StaleVersion(message, version=trigger.version)
        before, old_folder_id = _journaled(trigger), trigger.folder_id
        _configure(actor, trigger, values)
        trigger.version += 1
        trigger.save()
        details = journal.changes(before, _journaled(trigger))
        if trigger.folder_id != old_folder_id:
            details["after"]["folder"] = "another folder"  # The readers may not see the one that it left.
        journal.record(actor, "trigger.updated", trigger, **details)
    return trigger


def delete_trigger(actor: Actor, id_or_name: str | UUID) -> None:
    """The row stays, without its secrets, because finished items still name it."""
    trigger = scope.find_trigger(actor, id_or_name, Role.MANAGER)
    if trigger.kind != TriggerKind.HTTP:
        raise WrongState(f"“{trigger}” is declared in code. Remove it from its module instead.")
    # This may read a long backlog, so it holds no lock. An item that slips in fails with a clear message.
    _require_unused(actor, trigger)
    with transaction.atomic():
        trigger = _lock(actor, trigger)
        trigger.deleted_at, trigger.headers = clock.now(), {}
        trigger.version += 1
        trigger.save()
        journal.record(actor, "trigger.deleted", trigger)


def _require_unused(actor: Actor, trigger: Trigger) -> None:
    if trigger.queues.exists():
        seen = scope.queues(actor, Role.VIEWER).filter(trigger=trigger).first()
        user = f"The queue “{seen}”" if seen else "A queue in another folder"
        raise WrongState(f"{user} uses this trigger. Give it another one first.")
    if trigger.alert_rules.filter(queue__deleted_at=None).exists():
        raise WrongState("An alert rule starts this trigger. Change the rule first.")
    # An open group's owner may name a trigger for rows still to enter, or for when they are done.
    for owner in (each for each in ItemGroup._meta.related_objects if each.one_to_one):
        names = [field.name for field in owner.field.model._meta.fields if field.related_model is Trigger]
        for name in names:
            if ItemGroup.objects.filter(finished_at=None, **{f"{owner.name}__{name}": trigger}).exists():
                raise WrongState("An unfinished batch uses this trigger. Let it finish, or stop it first.")
    for state in UNFINISHED:
        busy = Queue.objects.filter(**{f"n_{state}__gt": 0}).values_list("id", flat=True)
        if trigger.items.filter(queue_id__among=list(busy), state=state).exists():
            raise WrongState("Unfinished items use this trigger. Let them finish, or delete them first.")


def _lock(actor: Actor, trigger: Trigger) -> Trigger:
    list(Trigger.objects.select_for_update(no_key=True).filter(pk=trigger.pk).values("id"))
    return scope.find_trigger(actor, trigger.uuid, Role.MANAGER)


def _check_url(actor: Actor, url: str) -> None:
    """This may wait for a name server, so it comes before any lock."""
    template.validate(url, None)
    origin = _origin(url)
    if origin.user or origin.password:
        raise Invalid(
            "Everyone in the folder sees the URL. Put the password in a secret header.", field="url"
        )
    if not actor.is_superuser:
        try:
            addresses.check_url(str(origin), settings.QC_ALLOWED_NETWORKS)
        except Invalid as error:
            raise Invalid(error.message, field="url") from None


def _configure(actor: Actor, trigger: Trigger, values: dict[str, Any]) -> None:
    if values.get("url", trigger.url) != trigger.url:
        trigger.exempt = actor.is_superuser
        if trigger.url and _origin(trigger.url).origin() != _origin(values["url"]).origin():
            trigger.headers = {}
    if "headers" in values:
        values["headers"] = _with_kept_values(trigger, values["headers"])
    for name, value in values.items():
        setattr(trigger, name, value)
    if trigger.kind == TriggerKind.HTTP:
        template.validate(trigger.url, trigger.body)
    # The folder's lock makes two writers of one name take turns.
    list(Folder.objects.select_for_update(no_key=True).filter(pk=trigger.folder_id))
    namesakes = scope.triggers(Actor.system()).filter(folder=trigger.folder, name=trigger.name)
    if namesakes.exclude(uuid=trigger.uuid).exists():
        raise Duplicate(f"The folder already has a trigger named “{trigger.name}”.", field="name")


def _with_kept_values(trigger: Trigger, headers: dict[str, str | None]) -> dict[str, str]:
    stored = trigger.headers if None in headers.values() else {}
    for name, value in headers.items():
        if value is None and name not in stored:
            raise Invalid(
                f"No value of the header {name} is stored for this host. Give one.", field="headers"
            )
    return {name: value or stored[name] for name, value in headers.items()}


def _origin(url: str) -> URL:
    match = template.ORIGIN.match(url)
    return addresses.parse_url(match[0] if match else url)


def _journaled(trigger: Trigger) -> dict[str, Any]:
    values = {name: getattr(trigger, name) for name in JOURNALED}
    return values | {"header_names": list(trigger.headers)}
