from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

from config.api import api

PAGES = ("account", "monitor", "control", "items", "review", "catalogue", "triggers", "archives")

admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

urlpatterns = [
    *(path("", include(f"queues.console.{area}.urls")) for area in PAGES),
    path("", include("batches.console.urls")),
    path("api/", api.urls),
    path("admin/", admin.site.urls),
]
