"""Adding items, and editing or deleting one."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.forms import OperationForm, filled, posted
from queues.console.items.forms import EditItemForm, NewItemForm, NewItemsForm
from queues.console.items.returning import go_to, way_back
from queues.errors import Forbidden, StaleVersion
from queues.inputs.items import ItemEdit, ItemInput, ItemsInput
from queues.models import Role
from queues.operations import items

LISTED_REFUSALS = 100
form_view = require_http_methods(["GET", "POST"])


@form_view
def new(request: ConsoleRequest) -> HttpResponse:
    code = _chosen_queue(request)
    form = NewItemForm(posted(request), request.actor, code)

    def add(values: dict[str, Any]) -> items.AddedItem:
        return items.add_item(request.actor, values.pop("queue"), ItemInput(**filled(values)), by_hand=True)

    if not form.submit(add):
        return render(request, "items/new.html", {"form": form, "code": code}, status=form.status)
    item, created = form.result
    if created:
        messages.success(request, f"Added {item}.")
    else:
        messages.info(request, "An unfinished item has this deduplication key, so no second one was added.")
    if "another" in request.POST or not scope.has_role(request.actor, item.queue, Role.VIEWER):
        return redirect(f"/items/new?queue={item.queue.code}")
    return redirect(f"/items/{item.key}")


@form_view
def new_many(request: ConsoleRequest) -> HttpResponse:
    code = _chosen_queue(request)
    form = NewItemsForm(posted(request), request.actor, code)
    context: dict[str, Any] = {"form": form, "code": code}
    if not form.submit(lambda v: items.add_items(request.actor, v.pop("queue"), ItemsInput(**v))):
        return render(request, "items/new_many.html", context, status=form.status)
    code, count = form.cleaned_data["queue"], sum(one.created for one in form.result.added.values())
    if not form.result.refused:
        messages.success(request, f"Added {count:,} item{pluralize(count)}.")
        return redirect(f"/items?queue={code}")
    # Only what was not added stays in the form, so that sending it again adds nothing twice.
    left = [index for index in range(len(form.cleaned_data["items"])) if index not in form.result.added]
    form.keep_only(left)
    refusals = [
        (n, form.result.refused[i].message) for n, i in enumerate(left, 1) if i in form.result.refused
    ]
    context |= {"added": count, "refused": len(refusals), "refusals": refusals[:LISTED_REFUSALS]}
    return render(request, "items/new_many.html", context, status=422)


@form_view
def edit(request: ConsoleRequest, key: str) -> HttpResponse:
    item = items.find_changeable(request.actor, key)
    form = EditItemForm(posted(request), initial=EditItemForm.stored(item))

    def save(values: dict[str, Any]) -> object:
        changes = {name: values[name] for name in {"version", "content", *form.changed_data}}
        return items.edit_item(request.actor, key, ItemEdit(**changes))

    back = way_back(request, f"/items/{item.key}")
    if form.submit(save):
        messages.success(request, f"Saved {form.result}.")
        return redirect(back)
    if isinstance(form.refusal, StaleVersion):
        form.show_newer(EditItemForm.stored(items.find_changeable(request.actor, key)))
    return render(request, "items/edit.html", {"form": form, "item": item, "back": back}, status=form.status)


@form_view
def delete(request: ConsoleRequest, key: str) -> HttpResponse:
    item, dependents = items.preview_delete(request.actor, key)
    form = OperationForm(posted(request))

    def remove(_: object) -> object:
        widened = "dependents" in request.POST
        if widened and request.POST["dependents"] != str(dependents.count):
            raise StaleVersion("The items that depend on this one have changed. Look at them again.")
        return items.delete_item(request.actor, key, with_dependents=widened)

    back = way_back(request, f"/items/{item.key}")
    if form.submit(remove):
        messages.success(request, f"Deleted {item}.")
        return go_to(request, back)
    template = "items/_delete_dialog.html" if request.htmx else "items/delete.html"
    context = {"form": form, "item": item, "dependents": dependents, "back": back}
    return render(request, template, context, status=form.status)


def _chosen_queue(request: ConsoleRequest) -> str | None:
    if named := request.GET.get("queue"):
        return scope.find_queue(request.actor, named, *scope.MAY_ADD).code
    if not scope.queues(request.actor, *scope.MAY_ADD).exists():
        raise Forbidden("Adding items needs the operator role in a folder that has a queue.")
    return None
