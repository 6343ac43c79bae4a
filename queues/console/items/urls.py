from django.urls import path

from queues.console.items import bulk, changes, listing

urlpatterns = [
    path("items", listing.items),
    path("items/scan", listing.scan),
    path("items/export.csv", listing.export, {"form": "csv"}),
    path("items/export.xlsx", listing.export, {"form": "xlsx"}),
    path("items/new", changes.new),
    path("items/new/many", changes.new_many),
    path("items/bulk", bulk.start),
    path("items/bulk/running", bulk.running),
    path("items/bulk/<uuid:action_id>", bulk.show),
    path("items/bulk/<uuid:action_id>/confirm", bulk.confirm),
    path("items/bulk/<uuid:action_id>/stop", bulk.stop),
    path("items/<str:key>/edit", changes.edit),
    path("items/<str:key>/delete", changes.delete),
]
