"""A queue has its own folder and any number of others. Roles in each of them reach it."""

from uuid import UUID

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import WrongState
from queues.inputs.queues import Sharing
from queues.models import Queue, Role
from queues.operations.catalogue import (
    catalogue_locked,
    require_free_name,
    require_owner,
    save_change,
    still_managed,
)


def share_queue(actor: Actor, id_or_code: str | UUID, sharing: Sharing) -> Queue:
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    folder = scope.find_folder(actor, sharing.folder, Role.MANAGER)
    with catalogue_locked(queue) as ledger:
        queue = still_managed(actor, ledger, queue)
        require_owner(actor, queue)
        if folder not in queue.folders:
            require_free_name(queue, [folder], field="folder")
            queue.shared_with.add(folder)
            save_change(actor, ledger, queue, "queue.shared", folder=folder)
    return queue


def unshare_queue(actor: Actor, id_or_code: str | UUID, sharing: Sharing) -> Queue:
    """Taken out of its own folder, the queue belongs to the first of the others."""
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    folder = scope.find_folder(actor, sharing.folder, Role.VIEWER)
    with catalogue_locked(queue) as ledger:
        queue = still_managed(actor, ledger, queue)
        if not actor.has_role_in(folder.pk, Role.MANAGER):
            require_owner(actor, queue)
        folders = queue.folders
        if folders == [folder]:
            raise WrongState(f"“{folder}” is the queue's only folder. Share it with another one first.")
        if folder in folders:
            folders.remove(folder)
            queue.folder = folders[0]
            queue.shared_with.set(folders[1:])
            save_change(actor, ledger, queue, "queue.unshared", folder=folder)
    return queue
