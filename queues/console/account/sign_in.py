"""Signing in, password links and the second step."""

from typing import Any
from urllib.parse import urlencode

from allauth.account.views import LoginView
from allauth.mfa.totp.views import ActivateTOTPView, DeactivateTOTPView
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from queues.console.account.forms import NewPasswordForm
from queues.console.forms import posted
from queues.inputs.people import NewPassword
from queues.operations import journal, passwords


class SignIn(LoginView):
    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return {**super().get_context_data(**kwargs), "has_single_sign_on": bool(settings.QC_OIDC_ISSUER)}

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        known = form.initial["login"] = self.request.GET.get("as", "")
        form.fields["login"].widget.attrs |= {"placeholder": False, "autofocus": not known}
        form.fields["password"].widget.attrs |= {"placeholder": False, "autofocus": bool(known)}
        return form


class _Journaled:
    """A change to the user's own second step."""

    request: Any
    action: str

    def form_valid(self, form: Any) -> HttpResponse:
        reply = super().form_valid(form)  # type: ignore[misc]
        journal.record(self.request.actor, f"two_step.{self.action}", self.request.user)
        messages.success(self.request, f"Two-step sign-in is {self.action}.")
        return reply

    def get_success_url(self) -> str:
        return "/settings"


class EnableSecondStep(_Journaled, ActivateTOTPView):
    action = "enabled"


class DisableSecondStep(_Journaled, DeactivateTOTPView):
    action = "disabled"


@login_not_required
@never_cache
def set_password(request: HttpRequest) -> HttpResponse:
    secret = request.GET.get("key", "")
    owner = passwords.link_owner(secret)
    form = NewPasswordForm(posted(request))
    if form.submit(lambda values: passwords.redeem_link(secret, NewPassword(password=values["password"]))):
        logout(request)
        messages.success(request, f"The password is set. Sign in as {owner}.")
        return redirect(f"/login?{urlencode({'as': owner})}")
    return render(request, "account/set_password.html", {"form": form, "owner": owner}, status=form.status)
