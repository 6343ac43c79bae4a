from django.urls import path

from queues.console.monitor import health, overview

urlpatterns = [
    path("", overview.page),
    path("healthz", health.web),
    path("healthz/engine", health.engine),
]
