from django.urls import path

from queues.console.triggers import views

urlpatterns = [
    path("triggers", views.index),
    path("triggers/new", views.new),
    path("triggers/<str:trigger_id>", views.edit),
    path("triggers/<str:trigger_id>/test", views.test),
    path("triggers/<str:trigger_id>/delete", views.delete),
]
