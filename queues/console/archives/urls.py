from django.urls import path
from django.views.decorators.http import require_GET

from queues.api.archives import download_archive, download_queue_archives
from queues.console.archives import views

urlpatterns = [
    path("archives", views.index),
    path("archives/queue/<str:q>/items.jsonl.gz", require_GET(download_queue_archives)),
    path("archives/<str:archive_id>/items.jsonl.gz", require_GET(download_archive)),
    path("archives/<str:archive_id>/delete", views.delete),
]
