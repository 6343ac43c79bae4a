from celery import Celery

# Celery's Django fix-up reconnects to the database for every task, and puts the working folder, where a
# user's own config.py may be, first on the import path.
app = Celery("queue_control", fixups=[], task_cls="celery.contrib.django.task:DjangoTask")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["queues", "batches"])
app.set_default()
