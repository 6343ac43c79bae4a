from django.urls import path, re_path

from batches.console import actions, pages, uploads

BATCH = r"^batches/(?P<batch_id>[0-9a-f-]{36})"

urlpatterns = [
    path("batches", pages.listing),
    path("batches/sample", actions.run_sample),
    path("batches/new", uploads.choose_file),
    path("batches/new/<uuid:upload_id>", uploads.review),
    path("batches/new/<uuid:upload_id>/problems.csv", uploads.problems),
    path("batches/<uuid:batch_id>", pages.show),
    path("batches/<uuid:batch_id>/skipped.csv", pages.skipped),
    path("batches/<uuid:batch_id>/corrections", actions.correct),
    path("batches/<uuid:batch_id>/deliveries/<slug:webhook_id>/redeliver", actions.redeliver),
    re_path(rf"{BATCH}/(?P<part>results|failed)\.(?P<form>csv|xlsx)$", pages.download),
    re_path(rf"{BATCH}/(?P<verb>pause|resume|archive|unarchive)$", actions.switch),
    re_path(rf"{BATCH}/(?P<verb>stop|delete)$", actions.end),
]
