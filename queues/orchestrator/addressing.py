"""How a request names a folder, a queue, an attempt and a list of items."""

import re
from base64 import b64decode
from typing import Any

from django.db.models import Q

from queues import limits
from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ApiRequest
from queues.errors import Invalid, NotFound
from queues.inputs.base import parse
from queues.inputs.item_filter import ItemQuery
from queues.models import Folder, Item, Queue, Role
from queues.models.folder import SHARED
from queues.models.keys import format_key, parse_key
from queues.orchestrator.words import status_filter

# An Id is a number, and each attempt has its own. That of a first attempt is the item's row.
ATTEMPT_PLACE = 10**11
OPTIONS = {"$top": "limit", "$skip": "offset", "$skiptoken": "cursor"}
# The SDK doesn't double the quotes in a name, so a value ends only where another condition starts.
BETWEEN_CONDITIONS = re.compile(r"(?<=') and (?=\w+ eq ')")
CONDITION = re.compile(r"(QueueDefinitionName|Status|Reference) eq '(.+)'")


def folder_of(request: ApiRequest) -> Folder:
    names = [request.headers.get(f"x-uipath-{header}") for header in ("folderpath", "folderkey")]
    if encoded := request.headers.get("x-uipath-folderpath-encoded"):
        try:
            names.append(b64decode(encoded).decode("utf-16-le"))
        except ValueError:
            raise Invalid("x-uipath-folderpath-encoded must be UTF-16LE in base64.") from None
    named = [name for name in names if name] or [SHARED]
    folders = {scope.find_folder(request.actor, name, *scope.ANY_ROLE) for name in named}
    if len(folders) > 1:
        raise Invalid("The request names two folders. Unset UIPATH_FOLDER_KEY and UIPATH_FOLDER_PATH.")
    return folders.pop()


def queue_named(request: ApiRequest, name: str) -> Queue:
    folder = folder_of(request)
    seen = scope.queues(request.actor, *scope.ANY_ROLE)
    for queue in seen.filter(Q(folder=folder) | Q(shared_with=folder), name=name)[:1]:
        return queue
    raise NotFound(f"The folder “{folder.path}” has no queue named “{name[:300]}”.")


def attempt_id(item: Item) -> int:
    return (item.attempt - 1) * ATTEMPT_PLACE + item.pk


def unique_key(actor: Actor, transaction: str) -> str:
    """From an Id or a UniqueKey. An item's Key stands for its current attempt."""
    text = transaction.strip("'")
    if re.fullmatch(r"[0-9]{1,17}", text):
        earlier, item_id = divmod(int(text), ATTEMPT_PLACE)
        seen = Item.objects.filter(pk=item_id, queue__in=scope.queues(actor, *scope.ANY_ROLE))
        for nonce in seen.values_list("nonce", flat=True):
            return format_key(item_id, nonce, earlier + 1)
    elif (parts := parse_key(text)) and not parts.attempt:
        return scope.find_item(actor, text, Role.PERFORMER, payloads=False).unique_key
    return text


def item_query(request: ApiRequest) -> ItemQuery:
    if unknown := request.GET.keys() - {"$filter", "$count", *OPTIONS}:
        raise Invalid(f"The option {min(unknown)[:100]} isn't supported. Use $filter, $top and $skip.")
    by: dict[str, Any] = {"limit": limits.PAGE_ROWS}
    by |= {field: request.GET[option] for option, field in OPTIONS.items() if option in request.GET}
    conditions = _conditions(request.GET.get("$filter", ""))
    if name := conditions.get("QueueDefinitionName"):
        by["queue"] = str(queue_named(request, name).uuid)
    else:
        by["folder"] = str(folder_of(request).pk)
    if status := conditions.get("Status"):
        by |= status_filter(status)
    return parse(ItemQuery, by | {"reference": conditions.get("Reference")})


def _conditions(text: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for part in BETWEEN_CONDITIONS.split(text) if text else ():
        match = CONDITION.fullmatch(part)
        if not match or match[1] in found or re.search(r"' (and|or) ", match[2]):
            raise Invalid(
                "$filter takes QueueDefinitionName, Status and Reference, each once as Field eq 'value', "
                "joined by and."
            )
        found[match[1]] = match[2].replace("''", "'")
    return found
