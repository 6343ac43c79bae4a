import json
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from queues import codec, limits
from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.choices import trigger_name
from queues.console.forms import filled
from queues.console.review.inbox import inbox_in, query_of
from queues.engine import clock
from queues.inputs.base import parse
from queues.inputs.paging import Paging
from queues.models import Item, JournalEntry, ReviewStatus, Role, State, Trigger
from queues.models.item import UNFINISHED, UNSTARTED
from queues.operations.items import role_to_change
from queues.reports import discussion, history
from queues.reports.why import why_item

ROWS_IN_CARD = 10
CHANGES_IN_ENTRY = 20
VALUE_CHARS = 200


@require_safe
def page(request: ConsoleRequest, key: UUID) -> HttpResponse:
    actor = request.actor
    item = scope.find_item(actor, key, Role.VIEWER)
    unfinished, may_operate = item.state in UNFINISHED, scope.has_role(actor, item.queue, Role.OPERATOR)
    may_change = scope.has_role(actor, item.queue, role_to_change(item.state))
    entries = history.actions(actor, item.key, _paging(request, "history"))
    result = item.result
    context = {
        "item": item,
        "why": why_item(actor, item),
        "trigger": _runner(actor, item),
        "content": item.content,
        "result": result,
        "result_is_cut": isinstance(result, dict) and result.keys() == {"cut", "message", "start"},
        "error": item.error if item.state == State.FAILED else None,
        "unfinished": unfinished,
        "overdue": unfinished and item.due_at and item.due_at < clock.now(),
        "is_closed": item.review_status == ReviewStatus.VERIFIED,
        "may_review": scope.has_role(actor, item.queue, Role.REVIEWER),
        "may_operate": may_operate,
        "may_edit": may_change and item.state in (*UNSTARTED, State.FAILED),
        "may_delete": may_change and item.state not in (State.ACTIVE, State.CANCELED),
        "attempts": history.attempts(actor, item.key, _paging(request, "attempts")),
        "entries": [(entry, *_told(entry)) for entry in entries.rows],
        "next_entries": entries.next,
        # Only an item that was added by hand has an entry for that.
        "ends_unrecorded": not entries.next and all(e.action != "item.added" for e in entries.rows),
        "attachment_bytes": limits.ATTACHMENT_BYTES,
        "comments": discussion.comments(actor, item.key, _paging(request, "comments")),
        "attachments": discussion.attachments(actor, item.key, _paging(request, "attachments")),
    }
    return render(request, "item/page.html", context | _place_in_inbox(request, item))


@require_safe
def payload(request: ConsoleRequest, key: UUID, name: str) -> HttpResponse:
    item = scope.find_item(request.actor, key, Role.VIEWER)
    headers = {"Content-Disposition": f'attachment; filename="{item.key}-{name}.json"'}
    stored = getattr(item, f"stored_{name}") or b"null"
    return HttpResponse(codec.unseal(stored), content_type="application/json", headers=headers)


def _runner(actor: Actor, item: Item) -> str:
    if item.trigger_id is None:
        return "A performer"
    trigger = Trigger.objects.filter(pk=item.trigger_id).first()
    return trigger_name(actor, trigger) if trigger else "A deleted trigger"


def _paging(request: ConsoleRequest, card: str) -> Paging:
    return parse(Paging, filled({"limit": ROWS_IN_CARD, "cursor": request.GET.get(card)}))


def _place_in_inbox(request: ConsoleRequest, item: Item) -> dict[str, Any]:
    if "view" not in request.GET:
        return {}
    inbox = inbox_in(request, request.GET)
    view = inbox.asked.view
    return {"query": query_of(inbox), "view": view, "left": getattr(inbox.counts(), view)}


def _told(entry: JournalEntry) -> tuple[str, dict[str, Any], list[tuple[str, str, str]]]:
    """What was done, its details, and each changed field with its value before and after."""
    details = entry.details
    before, after = (_fields(details.get(side) or {}) for side in ("before", "after"))
    texts = [(name, _text(before, name), _text(after, name)) for name in before | after]
    changed = [
        (name[:VALUE_CHARS], old[:VALUE_CHARS], new[:VALUE_CHARS]) for name, old, new in texts if old != new
    ]
    return entry.action.partition(".")[2].replace("_", " "), details, changed[:CHANGES_IN_ENTRY]


def _fields(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name != "content"} | (
        values.get("content") or {}
    )


def _text(values: dict[str, Any], name: str) -> str:
    return json.dumps(values[name], ensure_ascii=False) if name in values else ""
