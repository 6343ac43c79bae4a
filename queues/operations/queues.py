"""Creating and configuring queues."""

from typing import Any
from uuid import UUID

from django.utils.text import slugify

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import Ledger, breaker, holds, locked
from queues.errors import Duplicate, Forbidden, Invalid, WrongState
from queues.inputs.queues import AdminQueueChanges, QueueChanges, QueueInput
from queues.models import Queue, Role
from queues.operations import control, journal
from queues.operations.catalogue import (
    catalogue_locked,
    free_code,
    named_queue,
    require_free_name,
    require_owner,
    save_change,
    still_managed,
)
from queues.operations.install import new_webhook_secret

COLUMN_OF = {"default": "is_default", "compute_default": "is_compute_default"}
# The journal's details name no parent and no folder: its readers may not be allowed to see those.
NOT_JOURNALED = ("version", "status", "parent", "folder")
JOURNALED = [COLUMN_OF.get(n, n) for n in AdminQueueChanges.model_fields if n not in NOT_JOURNALED]


def create_queue(actor: Actor, new: QueueInput) -> Queue:
    values = new.model_dump()
    folder = scope.find_folder(actor, values.pop("folder"), Role.MANAGER)
    parent = named_queue(actor, new.parent, "parent", Role.MANAGER) if new.parent else None
    with catalogue_locked(parent) as ledger:
        queue = Queue(folder=folder, creator=actor.name, modifier=actor.name)
        queue.created_at = queue.modified_at = ledger.now
        queue.webhook_secret = new_webhook_secret()
        _configure(actor, ledger, queue, values, parent)
        queue.parent_hold = parent is not None and bool(ledger.queue(parent).holds)
        queue.save()
        journal.record(actor, "queue.created", queue)
    return queue


def update_queue(actor: Actor, id_or_code: str | UUID, changes: QueueChanges) -> Queue:
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    if isinstance(changes, AdminQueueChanges) and not actor.is_superuser:
        raise Forbidden("Only a superuser can change the DLQ's auto-retry and limits.")
    values = changes.model_dump(exclude_unset=True, exclude={"version", "status"})
    parent = named_queue(actor, changes.parent, "parent", Role.VIEWER) if changes.parent else None
    with catalogue_locked(queue, parent) as ledger:
        queue = still_managed(actor, ledger, queue, changes.version)
        before, old_parent_id, old_folder_id = _journaled(queue), queue.parent_id, queue.folder_id
        _configure(actor, ledger, queue, values, parent)
        details = journal.changes(before, _journaled(queue))
        if queue.parent_id != old_parent_id:
            holds.renest(ledger, queue)
            details["after"]["parent"] = "another queue" if parent else None
        if queue.folder_id != old_folder_id:
            details["after"]["folder"] = "another folder"
        if queue.breaker_threshold is None:
            breaker.close(ledger, queue)
            holds.pass_down(ledger, queue)
        if details["after"]:
            save_change(actor, ledger, queue, "queue.updated", **details)
        if changes.status == "paused":
            control.pause(actor, ledger, queue)
        elif changes.status == "waiting":
            control.resume(actor, ledger, queue)
    return queue


def reveal_webhook_secret(actor: Actor, id_or_code: str | UUID) -> str:
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    secret = queue.webhook_secret
    journal.record(actor, "queue.secret_revealed", queue)
    return secret


def rotate_webhook_secret(actor: Actor, id_or_code: str | UUID) -> str:
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    with locked(queue) as ledger:
        queue = still_managed(actor, ledger, queue)
        queue.webhook_secret = new_webhook_secret()
        queue.save(update_fields=["stored_webhook_secret"])
        journal.record(actor, "queue.secret_rotated", queue)
    return queue.webhook_secret


def _configure(
    actor: Actor, ledger: Ledger, queue: Queue, values: dict[str, Any], parent: Queue | None
) -> None:
    for name, value in values.items():
        match name:
            case "code":
                continue
            case "folder":
                _rehome(actor, queue, value)
            case "parent":
                _nest(actor, ledger, queue, parent and ledger.queue(parent))
            case "default" | "compute_default":
                _set_default(actor, ledger, queue, name, value)
            case "trigger_id":
                queue.trigger = value and scope.trigger_for(actor, value, queue)
            case "encrypted":
                _set_encrypted(queue, value)
            case _:
                setattr(queue, name, value)
    if "code" in values:
        _set_code(queue, values["code"])
    require_free_name(queue, queue.folders)


def _set_code(queue: Queue, code: str | None) -> None:
    queue.code = free_code(queue, code or slugify(queue.name)[:120].strip("-_") or "queue")
    if code and code != queue.code:
        raise Duplicate(f"The code “{code}” is taken.", field="code")


def _rehome(actor: Actor, queue: Queue, path: str) -> None:
    folder = scope.find_folder(actor, path, Role.MANAGER)
    if folder.pk != queue.folder_id:
        require_owner(actor, queue)
        queue.folder = folder
        queue.shared_with.remove(folder)


def _nest(actor: Actor, ledger: Ledger, queue: Queue, parent: Queue | None) -> None:
    if parent is not None and parent.pk != queue.parent_id:
        scope.require_role(actor, parent, Role.MANAGER)
        above: Queue | None = parent
        # All of the queue's descendants are in the ledger, so a way up to the queue never leaves it.
        while above is not None:
            if above.pk == queue.pk:
                raise Invalid("A queue can't be nested in itself, or in a queue below it.", field="parent")
            above = ledger.queues.get(above.parent_id or 0)
    queue.parent = parent


def _set_default(actor: Actor, ledger: Ledger, queue: Queue, field: str, wanted: bool) -> None:
    column = COLUMN_OF[field]
    if getattr(queue, column) == wanted:
        return
    if field == "default" and not wanted:
        raise Invalid("There is always a default queue. Make another queue the default instead.", field=field)
    holder = next((other for other in ledger.queues.values() if getattr(other, column)), None)
    # Taking over a default redirects other people's items, so it is up to whoever gets them now.
    receiver = holder or next((other for other in ledger.queues.values() if other.is_default), None)
    if receiver and not scope.has_role(actor, receiver, Role.MANAGER):
        raise Forbidden("This needs the manager role on the queue that gets those items now.", field=field)
    if holder and wanted:
        setattr(holder, column, False)
        save_change(actor, ledger, holder, "queue.updated", before={column: True}, after={column: False})
    setattr(queue, column, wanted)


def _set_encrypted(queue: Queue, wanted: bool) -> None:
    if queue.pk and wanted != queue.encrypted and has_held_items(queue):
        message = (
            "This queue has held items, and their history would stay unencrypted. "
            "Create an encrypted queue and move the items there."
            if wanted
            else "This queue has held encrypted items, so its encryption can't be turned off."
        )
        raise WrongState(message, field="encrypted")
    queue.encrypted = wanted


def has_held_items(queue: Queue) -> bool:
    return bool(queue.n_items) or queue.groups.exists() or queue.buckets.exists()


def _journaled(queue: Queue) -> dict[str, Any]:
    values = {column: getattr(queue, column) for column in JOURNALED if column != "trigger_id"}
    return values | {"trigger": queue.trigger and queue.trigger.public_id}
