from django.urls import path

from queues.console.catalogue import deletion, moves, schedule, views

urlpatterns = [
    path("queues", views.index),
    path("queues/new", views.new),
    path("queues/<str:q>", views.settings),
    path("queues/<str:q>/breaker", views.breaker),
    path("queues/<str:q>/schedule", schedule.schedule),
    path("queues/<str:q>/share", views.share),
    path("queues/<str:q>/unshare", views.share, {"undo": True}),
    path("queues/<str:q>/secret", views.reveal_secret),
    path("queues/<str:q>/secret/rotate", views.rotate_secret),
    path("queues/<str:q>/delete", deletion.delete),
    path("batches/<str:batch_id>/move", moves.move_batch),
]
