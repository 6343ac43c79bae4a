"""Fills an install with history through the engine. Runs in the install's environment.

Usage: python -m tests.benchmarks.history FINISHED_ITEMS QUEUES
"""

import os
import sys

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

from django.db import connection  # noqa: E402

from queues.engine import locked  # noqa: E402
from queues.engine.insert import insert_items  # noqa: E402
from queues.models import Queue, Trigger  # noqa: E402
from tests.benchmarks.installs import invoice_row  # noqa: E402
from tests.driver import Driver, add_many, new_item  # noqa: E402
from tests.factories import QueueFactory  # noqa: E402

STEP = 10_000
CAUSES = ("No amount on invoice {}", "Unknown vendor {}", "The period {} is closed")


def fill(finished, queue_count):
    """Four fifths go to the queue `big`, the rest evenly to the others, and one in 200 has failed."""
    trigger = Trigger.objects.get(name="no-op")
    if not Queue.objects.filter(code="big").exists():
        QueueFactory(name="big", trigger=trigger, concurrency_limit=100)
    for number in range(Queue.objects.count(), queue_count):
        QueueFactory(name=f"small-{number}", trigger=trigger, concurrency_limit=100)
    big, others = Queue.objects.get(code="big"), list(Queue.objects.filter(code__startswith="small"))

    driver = Driver()
    for cause in CAUSES:
        add_many(big, finished // 200 // len(CAUSES))
        while claims := driver.claim():
            driver.fail(claims, cause.format(claims[0].item_id))
    for queue, count in [
        (big, finished * 4 // 5),
        *((queue, finished // 5 // len(others)) for queue in others),
    ]:
        for start in range(0, count, STEP):
            numbers = range(start, min(start + STEP, count))
            items = [new_item(queue, invoice_row(n), reference=f"{queue.code}-{n}") for n in numbers]
            with locked(queue) as ledger:
                insert_items(ledger, queue, [(new, "completed", ledger.now) for new in items])
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


fill(*map(int, sys.argv[1:]))
