from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from queues.access.actor import Actor
from queues.admin.base import OperationAdmin
from queues.inputs.people import Grant, NewFolder, NewUser, UserChanges
from queues.models import Folder, Membership, Role, User
from queues.models.token import ApiToken
from queues.operations import api_tokens, folders, members, passwords, users


class UserForm(forms.ModelForm):
    new_password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Or leave it empty, and make a password link from the list of users.",
    )


@admin.register(User)
class UserAdmin(OperationAdmin):
    form = UserForm
    field_for = {"password": "new_password"}
    list_display = ["username", "email", "is_active", "is_superuser", "is_program", "last_login"]
    list_filter = ["is_active", "is_superuser", "is_program"]
    search_fields = ["username", "email"]
    ordering = ["username"]
    actions = ["deactivate", "make_password_link", "drop_second_step"]

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> list[Any]:
        shared = ["username", "email", "new_password", "is_program", "is_superuser"]
        return [*shared, "is_active", "roles", "last_login"] if obj else shared

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["username", "is_program", "roles", "last_login"] if obj else []

    def roles(self, user: User) -> str:
        granted = ", ".join(
            f"{one.role} in {one.folder}" for one in user.memberships.select_related("folder")
        )
        return format_html(
            '{} <a href="/admin/queues/membership/add/?user={}">Grant a role</a>', granted, user.pk
        )

    def create(self, actor: Actor, values: dict[str, Any]) -> User:
        return users.create_user(actor, NewUser(password=values.pop("new_password") or None, **values))

    def update(self, actor: Actor, stored: User, changes: dict[str, Any], values: dict[str, Any]) -> None:
        password = changes.pop("new_password", None)
        users.update_user(actor, stored.username, UserChanges(password=password, **changes))

    @admin.action(description="Deactivate: end their tokens and free their reviews")
    def deactivate(self, request: Any, chosen: QuerySet[User]) -> None:
        for user in chosen:
            users.update_user(request.actor, user.username, UserChanges(is_active=False))
            self.message_user(request, f"Deactivated {user}.")

    @admin.action(description="Make a password link")
    def make_password_link(self, request: Any, chosen: QuerySet[User]) -> None:
        for user in chosen:
            link = passwords.issue_link(request.actor, user.username, request.build_absolute_uri("/"))
            self.message_user(request, f"Give this to {user}: {link}")

    @admin.action(description="Turn off two-step sign-in")
    def drop_second_step(self, request: Any, chosen: QuerySet[User]) -> None:
        for user in chosen:
            passwords.drop_second_step(request.actor, user.username)
            self.message_user(request, f"{user} signs in with the password alone.")


@admin.register(Folder)
class FolderAdmin(OperationAdmin):
    fields = search_fields = ("path",)

    def create(self, actor: Actor, values: dict[str, Any]) -> Folder:
        return folders.create_folder(actor, NewFolder(**values))

    def remove(self, actor: Actor, stored: Folder) -> None:
        folders.delete_folder(actor, str(stored.pk))


@admin.register(Membership)
class MembershipAdmin(OperationAdmin):
    fields = list_display = ("user", "role", "folder")
    list_filter = ["role"]
    list_select_related = ["user", "folder"]
    search_fields = ["user__username", "folder__path"]

    def create(self, actor: Actor, values: dict[str, Any]) -> Membership:
        return members.grant_role(actor, _grant(Membership(**values)))

    def remove(self, actor: Actor, stored: Membership) -> None:
        members.revoke_role(actor, _grant(stored))


@admin.register(ApiToken)
class TokenAdmin(OperationAdmin):
    fields = list_display = ("prefix", "name", "user", "created_at", "expires_at", "last_used_at")
    list_select_related = ["user"]
    search_fields = ["name", "prefix", "user__username"]
    ordering = ["-created_at"]

    def remove(self, actor: Actor, stored: ApiToken) -> None:
        api_tokens.revoke_token(actor, str(stored.pk))


def _grant(membership: Membership) -> Grant:
    return Grant(username=membership.user.username, role=Role(membership.role), folder=membership.folder.path)
