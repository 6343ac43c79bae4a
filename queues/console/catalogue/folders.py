"""The part that folders play on the pages of queues and of triggers."""

from typing import Any

from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.forms import filled
from queues.errors import Forbidden
from queues.inputs.queues import CatalogueFilter
from queues.models import Folder, Role


def manages_a_folder(actor: Actor) -> bool:
    return scope.folders(actor, Role.MANAGER).exists()


def require_managed_folder(actor: Actor) -> Folder:
    if first := scope.folders(actor, Role.MANAGER).first():
        return first
    raise Forbidden("This needs the manager role in a folder.")


def filter_context(actor: Actor, wanted: CatalogueFilter) -> dict[str, Any]:
    return {
        "wanted": wanted,
        "folders": scope.folders(actor, Role.VIEWER),
        "may_create": manages_a_folder(actor),
    }


def preset(request: ConsoleRequest, *names: str) -> dict[str, Any]:
    """The choices that the link to a form has made already."""
    return filled({name: request.GET.get(name) for name in names})
