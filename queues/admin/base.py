"""What Django admin's pages share: no full counts, and no write except through an operation."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import PAGE_VAR
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from pydantic import ValidationError

from queues.access.actor import Actor
from queues.errors import QueueControlError
from queues.inputs.base import refusal

PAGES_AHEAD, LAST_PAGE = 5, 200


class BoundedPaginator(Paginator):
    def __init__(self, rows: Any, per_page: int, horizon: int) -> None:
        super().__init__(rows, per_page)
        self.horizon = horizon

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return rows.order_by().values("pk")[: self.horizon].count()

    @property
    def is_cut(self) -> bool:
        return self.count == self.horizon


class BoundedAdmin(admin.ModelAdmin):
    """Counts a few pages past the one shown, up to 10,000 rows. An action's refusal becomes a message."""

    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50

    def horizon(self, request: HttpRequest) -> int:
        page = request.GET.get(PAGE_VAR, "")[:9]
        return min((int(page) if page.isdecimal() else 1) + PAGES_AHEAD, LAST_PAGE) * self.list_per_page

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *_: Any, **__: Any) -> Any:
        return BoundedPaginator(queryset, per_page, self.horizon(request))

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        try:
            return super().changelist_view(request, extra_context)
        except QueueControlError as error:
            if request.method != "POST":
                raise
            return self._back_with(request, error)

    def _back_with(self, request: HttpRequest, error: QueueControlError) -> HttpResponse:
        self.message_user(request, error.message, messages.ERROR)
        return HttpResponseRedirect(request.get_full_path())


class ReadOnlyAdmin(BoundedAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class OperationAdmin(BoundedAdmin):
    """Define any of `create`, `update` and `remove`. What isn't defined isn't offered."""

    field_for: Mapping[str, str] = {}
    """The form's field for an input's field, where their names differ."""

    def create(self, actor: Actor, values: dict[str, Any]) -> Model:
        """`values` are the form's cleaned data. Returns the new row."""
        raise NotImplementedError

    def update(self, actor: Actor, stored: Any, changes: dict[str, Any], values: dict[str, Any]) -> object:
        """`stored` is the row as it is saved now, and `changes` the edited part of `values`."""
        raise NotImplementedError

    def remove(self, actor: Actor, stored: Any) -> object:
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return type(self).create is not OperationAdmin.create and super().has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return type(self).update is not OperationAdmin.update and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return type(self).remove is not OperationAdmin.remove and super().has_delete_permission(request, obj)

    def save_model(self, request: Any, obj: Any, form: ModelForm, change: bool) -> None:
        values = dict(form.cleaned_data)
        if change:
            stored = self.model._default_manager.get(pk=obj.pk)
            self.update(request.actor, stored, {name: values[name] for name in form.changed_data}, values)
        else:
            obj.pk = self.create(request.actor, values).pk
        obj.refresh_from_db()

    def save_related(self, request: HttpRequest, form: ModelForm, formsets: Any, change: bool) -> None:
        """Relations are the operation's to save."""

    def delete_model(self, request: Any, obj: Any) -> None:
        self.remove(request.actor, obj)

    def get_deleted_objects(self, objs: QuerySet | Any, request: HttpRequest) -> Any:
        # Django would load every related row. The operation decides what goes.
        return [str(obj) for obj in objs], {}, set(), []

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except ValidationError as error:
            request.refusal = refusal(error.errors())
        except QueueControlError as error:
            request.refusal = error
        # The transaction is rolled back. This time the form fails, with the refusal.
        return super().changeform_view(request, *args, **kwargs)

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **kwargs)
        except QueueControlError as error:
            return self._back_with(request, error)

    def get_form(self, request: Any, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        error = getattr(request, "refusal", None)
        return (
            type(form.__name__, (_Refused, form), {"refusal": error, "field_for": self.field_for})
            if error
            else form
        )


class _Refused(ModelForm):
    refusal: QueueControlError
    field_for: Mapping[str, str]

    def clean(self) -> dict[str, Any] | None:
        values = super().clean()
        for path, message in (self.refusal.details.get("fields") or {"": self.refusal.message}).items():
            name = path.partition(".")[0].removesuffix("_id")
            name = self.field_for.get(name, name)
            if name in self.fields and not self[name].is_hidden:
                self.add_error(name, message)
            else:
                self.add_error(None, f"{name}: {message}" if name else message)
        return values
