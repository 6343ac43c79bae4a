from allauth.account.decorators import secure_admin_login
from django.apps import apps
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from config import mcp
from config.api import api

PAGES = ("account", "monitor", "control", "items", "review", "catalogue", "triggers", "archives")

admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
admin.site.site_header = admin.site.site_title = "Queue Control admin"
admin.site.index_title = "Administration"
# The libraries' own pages would change accounts behind the journal's back.
for model in apps.get_models():
    if model._meta.app_label not in ("queues", "batches") and admin.site.is_registered(model):
        admin.site.unregister(model)

handler400 = "queues.console.failures.bad_request"
handler404 = "queues.console.failures.not_found"
handler500 = "queues.console.failures.server_error"

urlpatterns = [
    path("", include("queues.orchestrator.urls")),
    path("mcp", mcp.endpoint),
    *(path("", include(f"queues.console.{area}.urls")) for area in PAGES),
    path("", include("batches.console.urls")),
    path("api/", api.urls),
    path("admin/password_change/", RedirectView.as_view(url="/settings")),
    path("admin/", admin.site.urls),
]
