from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from queues.console.choices import offer
from queues.console.forms import OperationForm
from queues.inputs.people import FASTEST_REFRESH_MS, time_zones
from queues.models import Role
from queues.models.user import Theme

ROLES = {
    Role.VIEWER: "Viewer: reads",
    Role.REVIEWER: "Reviewer: also handles failed items",
    Role.OPERATOR: "Operator: also runs queues, items and batches",
    Role.MANAGER: "Manager: also sets up queues, triggers and members",
    Role.PERFORMER: "Performer: only adds, claims and reports",
}
LIFETIMES = {"30": "In 30 days", "90": "In 90 days", "365": "In a year", "": "Never"}


def ask(request: HttpRequest, form: OperationForm, title: str, button: str, **words: object) -> HttpResponse:
    """The form in a dialog. `lead` explains it, and `danger` colours the button."""
    context = {"form": form, "title": title, "button": button, **words}
    return render(request, "account/_ask.html", context, status=form.status)


def reveal(request: HttpRequest, title: str, lead: str, secret: str) -> HttpResponse:
    reply = render(request, "account/_reveal.html", {"title": title, "lead": lead, "secret": secret})
    reply["Cache-Control"] = "no-store"
    return reply


def _password(label: str, autocomplete: str = "new-password", help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, widget=widget, help_text=help_text)


class PreferencesForm(OperationForm):
    refresh_ms = forms.IntegerField(
        label="Refresh every (ms)", help_text=f"For live pages. At least {FASTEST_REFRESH_MS}."
    )
    theme = forms.ChoiceField(choices=Theme.choices)
    time_zone = forms.ChoiceField(
        choices=lambda: [(zone, zone.replace("_", " ")) for zone in sorted(time_zones())]
    )


class NewPasswordForm(OperationForm):
    password = _password("New password", help_text="At least 8 characters, and not a common one.")
    again = _password("New password, again")

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError("The two passwords differ.")


class PasswordChangeForm(NewPasswordForm):
    current_password = _password("Current password", "current-password")
    field_order = ["current_password"]


class TokenForm(OperationForm):
    name = forms.CharField(help_text="What will use it.")
    username = forms.ChoiceField(label="Acts as", help_text="It may do all that this account may.")
    days = forms.ChoiceField(label="Expires", choices=LIFETIMES.items(), initial="90", required=False)

    def __init__(self, owners: list[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        offer(self, "username", [(name, name) for name in owners])


class GrantForm(OperationForm):
    username = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))
    role = forms.ChoiceField(choices=ROLES.items())


class InvitationForm(GrantForm):
    email = forms.CharField(required=False, help_text="Optional. Single sign-on finds the account by it.")


class FolderForm(OperationForm):
    path = forms.CharField(help_text="Such as Finance/Payables. Roles on a folder reach its subfolders.")
