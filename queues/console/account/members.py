"""Settings: a folder's members."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from queues.access import accounts, scope
from queues.access.requests import ConsoleRequest
from queues.console.account.forms import FolderForm, GrantForm, InvitationForm, ask, reveal
from queues.console.account.profile import settings_page
from queues.console.catalogue.folders import require_managed_folder
from queues.console.forms import OperationForm, posted
from queues.inputs.base import parse
from queues.inputs.paging import Paging
from queues.inputs.people import Grant, NewFolder, NewMember, UserChanges
from queues.models import Folder, Role
from queues.operations import folders, members, passwords, users
from queues.reports import people
from queues.reports.paging import page_of

LINK_ADVICE = f"It sets their password once, within {passwords.LINK_LIFE.days} days. It is not shown again."


def member_list(request: ConsoleRequest) -> HttpResponse:
    folder = _folder(request)
    page = page_of(people.members(request.actor, folder.path), parse(Paging, request.GET.dict()))
    rows = [(membership, accounts.controls(request.actor, membership.user)) for membership in page.rows]
    managed = scope.folders(request.actor, Role.MANAGER)
    return settings_page(request, "members", folder=folder, folders=managed, rows=rows, next=page.next)


def add(request: ConsoleRequest) -> HttpResponse:
    folder, form = _folder(request), GrantForm(posted(request))
    if form.submit(lambda values: members.grant_role(request.actor, Grant(**values, folder=folder.path))):
        return HttpResponse(status=204)
    return ask(request, form, f"Grant a role in {folder}", "Grant", lead="For someone who has an account.")


def invite(request: ConsoleRequest) -> HttpResponse:
    folder, form = _folder(request), InvitationForm(posted(request))
    if form.submit(lambda values: _open_account(request, folder, values)):
        membership, link = form.result
        return reveal(request, f"Send this link to {membership.user}", LINK_ADVICE, link)
    return ask(request, form, f"Invite someone to {folder}", "Invite", lead="You get a link to pass on.")


def add_program(request: ConsoleRequest) -> HttpResponse:
    folder, form = _folder(request), GrantForm(posted(request), initial={"role": Role.PERFORMER})
    if form.submit(lambda values: _open_account(request, folder, {**values, "is_program": True})):
        username = form.cleaned_data["username"]
        return redirect(f"/settings/tokens/new?{urlencode({'username': username, 'name': username})}")
    lead = "It can't sign in, and gets a token in the next step."
    return ask(request, form, f"An account for a program in {folder}", "Create account", lead=lead)


def remove(request: ConsoleRequest) -> HttpResponse:
    folder, form = _folder(request), OperationForm(posted(request))
    grant = parse(Grant, {**request.GET.dict(), "folder": folder.path})
    if form.submit(lambda _: members.revoke_role(request.actor, grant)):
        return HttpResponse(status=204)
    lead = f"{grant.username} will no longer be {grant.role} in {folder} and its subfolders."
    return ask(request, form, "Remove this role?", "Remove", lead=lead, danger=True)


def password_link(request: ConsoleRequest, username: str) -> HttpResponse:
    user, form = accounts.find_user(request.actor, username), OperationForm(posted(request))
    if form.submit(lambda _: passwords.issue_link(request.actor, username, request.build_absolute_uri("/"))):
        return reveal(request, f"Send this link to {user}", LINK_ADVICE, form.result)
    lead = "It replaces any earlier link. Their password works until they use it."
    return ask(request, form, f"A password link for {user}", "Make link", lead=lead)


def deactivate(request: ConsoleRequest, username: str) -> HttpResponse:
    user, form = accounts.find_user(request.actor, username), OperationForm(posted(request))
    if form.submit(lambda _: users.update_user(request.actor, username, UserChanges(is_active=False))):
        return HttpResponse(status=204)
    lead = (
        "They are signed out, their tokens end and their reviews go back to Unassigned. "
        "Only an administrator can reactivate them."
    )
    return ask(request, form, f"Deactivate {user}?", "Deactivate", lead=lead, danger=True)


def new_folder(request: ConsoleRequest) -> HttpResponse:
    folder = _folder(request)
    form = FolderForm(posted(request), initial={"path": "" if request.actor.is_superuser else f"{folder}/"})
    if form.submit(lambda values: folders.create_folder(request.actor, NewFolder(**values))):
        return HttpResponseClientRedirect(f"/settings/members?{urlencode({'folder': form.result.path})}")
    return ask(request, form, "New folder", "Create folder")


def _folder(request: ConsoleRequest) -> Folder:
    if path := request.GET.get("folder"):
        return scope.find_folder(request.actor, path, Role.MANAGER)
    return require_managed_folder(request.actor)


def _open_account(request: ConsoleRequest, folder: Folder, values: dict[str, Any]) -> object:
    new = NewMember(**values, folder=folder.path)
    return members.invite_member(request.actor, new, request.build_absolute_uri("/"))
