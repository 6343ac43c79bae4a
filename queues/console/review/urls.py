from django.urls import path

from queues.console.review import actions, discussion, inbox, item, whole_view

urlpatterns = [
    path("review", inbox.page),
    path("review/count", inbox.count),
    path("review/next", inbox.next_item),
    path("review/actions/<str:name>", actions.act),
    path("review/actions/<str:name>/all", whole_view.start),
    path("items/<uuid:key>", item.page),
    path("items/<uuid:key>/content.json", item.payload, {"name": "content"}),
    path("items/<uuid:key>/result.json", item.payload, {"name": "result"}),
    path("items/<uuid:key>/comments", discussion.comment),
    path("items/<uuid:key>/attachments", discussion.attach),
    path("items/<uuid:key>/attachments/<uuid:attachment_id>", discussion.file),
    path("items/<uuid:key>/attachments/<uuid:attachment_id>/tail", discussion.tail),
    path("items/<uuid:key>/attachments/<uuid:attachment_id>/remove", discussion.remove),
]
