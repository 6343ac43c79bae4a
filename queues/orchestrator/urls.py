from django.urls import include, path, re_path

from queues.orchestrator import views

routes = [
    path("odata/QueueItems", views.list_queue_items),
    path("odata/Queues/UiPathODataSvc.AddQueueItem", views.add_queue_item),
    path("odata/Queues/UiPathODataSvc.BulkAddQueueItems", views.bulk_add_queue_items),
    path("odata/Queues/UiPathODataSvc.StartTransaction", views.start_transaction),
    path(
        "odata/QueueItems(<transaction>)/UiPathODataSvc.SetTransactionProgress",
        views.set_transaction_progress,
    ),
    path("odata/Queues(<transaction>)/UiPathODataSvc.SetTransactionResult", views.set_transaction_result),
    re_path("", views.unknown_route),
]

# The organization and the tenant can be any two names.
urlpatterns = [re_path(r"^[^/]+/[^/]+/orchestrator_/", include(routes))]
