"""Grows an install's history. Runs in the install's environment, and the first time with no worker alive.

Usage: python -m tests.benchmarks.history FINISHED_ITEMS QUEUES

The engine runs a sample of items. The rest are copies of its rows, counted through the ledger.
"""

import os
import sys
from collections import Counter

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

from django.db import connection  # noqa: E402
from django.db.models import F, Sum  # noqa: E402

from queues.engine import locked  # noqa: E402
from queues.engine.insert import insert_items  # noqa: E402
from queues.engine.place import Place  # noqa: E402
from queues.engine.sql import ITEM  # noqa: E402
from queues.models import Item, Queue, Trigger  # noqa: E402
from tests.benchmarks.installs import invoice_row  # noqa: E402
from tests.driver import Driver, new_item  # noqa: E402
from tests.factories import QueueFactory  # noqa: E402

SAMPLE = 200
COPIES_A_STEP = 500
CAUSES = ("No amount on invoice 17", "Unknown vendor 4", "The period 2026 is closed")
SIDE_QUEUES = 4
WAITING_IN_EACH = 20
KEPT = ", ".join(
    f'"{field.column}"'
    for field in Item._meta.concrete_fields
    if field.column not in ("id", "queue_id", "reference")
)


def grow(finished, queue_count):
    """Four fifths go to the queue `big` and the rest to four others. Any further queue gets one sample."""
    if not Queue.objects.filter(code="big").exists():
        _run_sample(_new_queue("big"))
        for number in range(SIDE_QUEUES):
            _new_queue(f"side-{number}")
    sample = list(Item.objects.order_by("id")[:SAMPLE])
    missing = finished - Queue.objects.aggregate(n=Sum(F("n_completed") + F("n_failed")))["n"]
    side_copies = max(missing, 0) // SAMPLE // 5 // SIDE_QUEUES
    shares = dict.fromkeys(Queue.objects.filter(code__startswith="side"), side_copies)
    shares[Queue.objects.get(code="big")] = missing // SAMPLE - side_copies * SIDE_QUEUES
    for queue, copies in shares.items():
        for done in range(0, copies, COPIES_A_STEP):
            with locked(queue) as ledger:
                _copy(ledger, queue, sample, min(copies - done, COPIES_A_STEP))
    more = [_new_queue(f"small-{number}") for number in range(Queue.objects.count(), queue_count)]
    with locked(*more) as ledger:
        for queue in more:
            _copy(ledger, queue, sample, 1)
        for queue in more[::10]:
            waiting = new_item(queue, trigger_id=None)
            insert_items(ledger, queue, [(waiting, "ready", ledger.now)] * WAITING_IN_EACH)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def _new_queue(name):
    return QueueFactory(name=name, trigger=Trigger.objects.get(name="no-op"), concurrency_limit=100)


def _run_sample(queue):
    items = [new_item(queue, invoice_row(number), reference=f"big-{number}") for number in range(SAMPLE)]
    with locked(queue) as ledger:
        insert_items(ledger, queue, [(new, "ready", ledger.now) for new in items])
    driver = Driver()
    for cause in CAUSES:
        driver.fail(driver.claim(1), cause)
    driver.complete_all()
    driver.worker.delete()


def _copy(ledger, queue, sample, copies):
    first, last = sample[0].pk, sample[-1].pk
    connection.cursor().execute(
        f"""INSERT INTO {ITEM} (queue_id, reference, {KEPT})
        WITH RECURSIVE copies (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < {copies}),
        sample AS MATERIALIZED (SELECT * FROM {ITEM} WHERE id BETWEEN {first} AND {last})
        SELECT {queue.pk}, '{queue.code}-' || ({ledger.queue(queue).n_items} + n * {SAMPLE} + id - {first}),
        {KEPT} FROM copies CROSS JOIN sample"""
    )
    for place, count in Counter(Place.of(item)._replace(queue_id=queue.pk) for item in sample).items():
        ledger.count(None, place, count * copies, None)
        ledger.figures[queue.pk][place.state] += count * copies


grow(*map(int, sys.argv[1:]))
