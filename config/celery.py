from celery import Celery

app = Celery("queue_control")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["queues", "batches"])
app.set_default()
