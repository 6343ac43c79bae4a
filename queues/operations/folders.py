from django.db import transaction
from django.db.models import ProtectedError

from queues.access import accounts, scope
from queues.access.actor import Actor, paths_down_to
from queues.errors import Duplicate, Forbidden, WrongState
from queues.inputs.people import NewFolder
from queues.models import Folder, Role
from queues.models.folder import SHARED
from queues.operations import journal


@transaction.atomic
def create_folder(actor: Actor, new: NewFolder) -> Folder:
    """Missing ancestors are created too. Managers may create folders below their own."""
    paths = paths_down_to(new.path)
    if not (actor.is_superuser or scope.folders(actor, Role.MANAGER).filter(path__in=paths[:-1]).exists()):
        raise Forbidden("Only an administrator, or a manager of a folder above it, can create this folder.")
    for path in paths:
        folder, created = Folder.objects.get_or_create(path=path)
        if created:
            journal.record(actor, "folder.created", folder)
    if not created:
        raise Duplicate(f"The folder “{new.path}” exists already.", field="path")
    return folder


@transaction.atomic
def delete_folder(actor: Actor, path: str) -> None:
    """Only an empty one. Its roles go with it."""
    folder = scope.find_folder(actor, path, Role.MANAGER)
    accounts.require_superuser(actor)
    if folder.path == SHARED:
        raise WrongState(f"The folder {SHARED} can't be deleted.")
    if folder.with_subfolders() != [folder]:
        raise WrongState(f"The folder {folder} has subfolders. Delete them first.")
    try:
        folder.delete()
    except ProtectedError:
        raise WrongState(f"The folder {folder} has queues or triggers. Move or delete them first.") from None
    journal.record(actor, "folder.deleted", folder.path)
