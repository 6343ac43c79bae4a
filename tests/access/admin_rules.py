"""Django admin has one rule: superusers only."""

from django.contrib import admin
from django.urls import reverse

from tests.access.rule import ADMIN, ANYONE, Rule, reading

SITE = [
    *reading(ADMIN, "/admin/", "/admin/queues/", "/admin/jsi18n/", "/admin/password_change/done/"),
    *reading(
        ADMIN, "/admin/login/", "/admin/autocomplete/?app_label=queues&model_name=membership&field_name=user"
    ),
    *reading(ADMIN, "/admin/nothing", "/admin/r/0/0/", answers=404),
    *reading(ANYONE, "/admin/password_change/"),
    Rule("POST /admin/logout/", ANYONE, changes=False),
]


def rules(request):
    """Each model's pages, on a row that exists. `request` is a superuser's."""
    yield from SITE
    for model, pages in admin.site._registry.items():
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        row = pages.get_queryset(request).order_by("pk").first()
        yield from reading(
            ADMIN, listing, *(f"{listing}{row.pk}/{page}" for page in ("", "change/", "history/"))
        )
        yield Rule(f"GET {listing}add/", ADMIN, answers=200 if pages.has_add_permission(request) else 403)
        may_delete = pages.has_delete_permission(request, row)
        yield Rule(f"GET {listing}{row.pk}/delete/", ADMIN, answers=200 if may_delete else 403)
