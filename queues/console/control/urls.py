from django.urls import path

from queues.console.control import actions, page

urlpatterns = [
    path("queue-control", page.show, name="queue-control"),
    path("queue-control/<code>/picker", page.picker),
    path("queue-control/<code>/pause", actions.pause),
    path("queue-control/<code>/resume", actions.resume),
    path("queue-control/<code>/promote", actions.promote),
    path("queue-control/<code>/dedup-key/resolve", actions.resolve_key),
    path("queue-control/<code>/dedup-key/release", actions.release_key),
    path("queue-control/<code>/events/trim", actions.trim_events),
    path("queue-control/<code>/policies/<slug>", actions.save_policy),
    path("queue-control/<code>/policies/<slug>/clear", actions.clear_policy),
]
