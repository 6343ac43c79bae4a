from django.urls import path

from queues.console.monitor import alerts, health, overview, prometheus, stats, webhooks, workers

urlpatterns = [
    path("", overview.page),
    path("overview/pause", overview.pause),
    path("overview/resume", overview.resume),
    path("workers", workers.page),
    path("stats", stats.page),
    path("alerts", alerts.page),
    path("alerts/<slug:kind>", alerts.edit),
    path("webhooks", webhooks.page),
    path("webhooks/<slug:webhook_id>/redeliver", webhooks.redeliver),
    path("healthz", health.web),
    path("healthz/engine", health.engine),
    path("metrics", prometheus.metrics),
]
