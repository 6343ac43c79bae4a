from urllib.parse import urlencode

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.forms import asked, filled
from queues.inputs.review import Inbox
from queues.models import Role
from queues.reports import failures
from queues.reports.inbox import OpenInbox, open_inbox, queues_with_failures
from queues.templatetags.formats import thousands

MESSAGE_CHARS = 200


def inbox_in(request: ConsoleRequest, query: QueryDict) -> OpenInbox:
    return open_inbox(request.actor, asked(Inbox, query))


def query_of(inbox: OpenInbox, **changes: object) -> str:
    """The inbox's filters, which follow a reviewer from item to item."""
    return urlencode(filled(inbox.asked.model_dump(exclude={"limit", "cursor"}) | changes))


def path_after(inbox: OpenInbox, item_id: int | None) -> str:
    item = inbox.after(item_id)
    return f"/items/{item.key}?{query_of(inbox)}" if item else f"/review?{query_of(inbox)}"


@require_safe
def page(request: ConsoleRequest) -> HttpResponse:
    inbox = inbox_in(request, request.GET)
    counts, listed = inbox.counts().model_dump(), inbox.page(["stored_error"])
    reviewable = set(scope.queues(request.actor, Role.REVIEWER).values_list("id", flat=True))
    causes = inbox.causes()
    context = {
        "inbox": inbox,
        "query": query_of(inbox),
        "total": counts[inbox.asked.view],
        "counts": counts,
        "tabs": [(view, count, f"/review?{query_of(inbox, view=view)}") for view, count in counts.items()],
        "queues": queues_with_failures(request.actor).exclude(code=inbox.queue.code if inbox.queue else ""),
        "causes": [(cause, f"/review?{query_of(inbox, cause=cause.cause)}") for cause in causes],
        "largest": causes[0].count if causes else 0,
        "more_causes": len(causes) == failures.CAUSES_SHOWN,
        "every_cause": f"/review?{query_of(inbox, cause=None)}",
        "every_batch": f"/review?{query_of(inbox, batch=None)}",
        "chosen": inbox.chosen_cause(),
        "rows": [
            (item, failures.message_of(item.stored_error)[:MESSAGE_CHARS], item.queue_id in reviewable)
            for item in listed.rows
        ],
        "next": listed.next,
        "may_review": any(item.queue_id in reviewable for item in listed.rows),
    }
    return render(request, "review/inbox.html", context)


@require_safe
def count(request: ConsoleRequest) -> HttpResponse:
    waiting = failures.needing_review(request.actor)
    return HttpResponse(thousands(waiting) if waiting else "")


@require_safe
def next_item(request: ConsoleRequest) -> HttpResponse:
    key = request.GET.get("after")
    current = scope.find_item(request.actor, key, Role.VIEWER, payloads=False).pk if key else None
    return redirect(path_after(inbox_in(request, request.GET), current))
