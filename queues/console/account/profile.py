"""Settings: preferences, password and tokens."""

from datetime import timedelta
from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from queues.access.requests import ConsoleRequest
from queues.console.account.forms import PasswordChangeForm, PreferencesForm, TokenForm, ask, reveal
from queues.console.catalogue.folders import manages_a_folder
from queues.console.forms import OperationForm, posted
from queues.inputs.people import NewToken, PasswordChange, Preferences
from queues.operations import api_tokens, passwords, users
from queues.reports import people


def settings_page(request: ConsoleRequest, tab: str, status: int = 200, **context: Any) -> HttpResponse:
    is_manager = manages_a_folder(request.actor)
    return render(
        request, f"account/{tab}.html", {"tab": tab, "is_manager": is_manager, **context}, status=status
    )


def preferences(request: ConsoleRequest) -> HttpResponse:
    form = PreferencesForm(posted(request), initial=vars(request.user))
    if form.submit(lambda values: users.set_preferences(request.user, Preferences(**values))):
        messages.success(request, "Your preferences are saved.")
        return redirect("/settings")
    return _profile(request, form.status, preferences=form)


def password(request: ConsoleRequest) -> HttpResponse:
    def change(values: dict[str, Any]) -> None:
        del values["again"]
        passwords.change_password(request.user, PasswordChange(**values))

    form = PasswordChangeForm(posted(request))
    if form.submit(change):
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password is changed, and your other sessions are signed out.")
        return redirect("/settings")
    return _profile(request, form.status, password=form)


def _profile(request: ConsoleRequest, status: int, **forms: OperationForm) -> HttpResponse:
    context = {
        "preferences": PreferencesForm(initial=vars(request.user)),
        "password": PasswordChangeForm(),
        "has_second_step": is_mfa_enabled(request.user),
        "roles": people.profile(request.user).roles,
    }
    return settings_page(request, "profile", status, **context | forms)


def tokens(request: ConsoleRequest) -> HttpResponse:
    return settings_page(request, "tokens", tokens=people.tokens(request.actor), now=timezone.now())


def new_token(request: ConsoleRequest) -> HttpResponse:
    def create(values: dict[str, Any]) -> str:
        days = values.pop("days")
        expires_at = timezone.now() + timedelta(days=int(days)) if days else None
        return api_tokens.create_token(request.actor, NewToken(**values, expires_at=expires_at))[1]

    owners = [user.username for user in people.token_owners(request.actor)]
    form = TokenForm(owners, posted(request), initial=request.GET.dict())
    if form.submit(create):
        return reveal(request, "Your new token", "Copy it now. It is not shown again.", form.result)
    return ask(request, form, "New API token", "Create token")


def revoke_token(request: ConsoleRequest, token_id: str) -> HttpResponse:
    token = api_tokens.find_token(request.actor, token_id)
    form = OperationForm(posted(request))
    if form.submit(lambda _: api_tokens.revoke_token(request.actor, token_id)):
        return HttpResponse(status=204)
    lead = "Whatever uses it stops working at once."
    return ask(request, form, f"Revoke “{token}”?", "Revoke", lead=lead, danger=True)
