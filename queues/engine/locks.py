"""The transaction in which every writer works: queues in id order, then groups, then items."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import getrandbits

from django.db import connection, transaction

from queues.engine import clock, events, flows, groups, metrics, room, sql, tallies, wakeup
from queues.engine.ledger import Ledger
from queues.models import Queue
from queues.models.fields import from_micros
from queues.models.queue import STATE_FIELDS


@contextmanager
def locked(*queues: Queue | int, descendants: bool = False, turn: bool = False) -> Iterator[Ledger]:
    """Lock these queues and those that their flows reach, and settle the books at the end.

    Blocks don't nest: pass the ledger on.
    """
    named = {queue if isinstance(queue, int) else queue.pk for queue in queues}
    wanted = set(named)
    while True:
        with transaction.atomic():
            rows, now = sql.lock_queues(list(wanted), turn=turn)
            reach = {linked for row in rows for linked in row.linked_ids}
            if descendants:
                reach |= _descendants(named)
            if reach <= wanted:
                with _books(rows, now, turn=turn) as ledger:
                    yield ledger
                return
            # Let go and start over with the wider set, to keep to id order: two flows may cross.
            wanted |= reach
            transaction.set_rollback(True)


@contextmanager
def _books(rows: list[Queue], now: int, *, turn: bool) -> Iterator[Ledger]:
    if getattr(connection, "has_ledger", False):
        raise RuntimeError("A second ledger would overwrite the counts of the first.")
    ledger = Ledger(rows, from_micros(now))
    connection.has_ledger = True  # type: ignore[attr-defined]
    try:
        yield ledger
        flows.spread_news(ledger)
    finally:
        connection.has_ledger = False  # type: ignore[attr-defined]
    for group in ledger.groups.values():
        groups.note_ending(ledger, group)
    tallies.write(ledger.failures)
    writes = sql.Writes()
    metrics.write(ledger, now, writes)
    events.write(ledger.queues, ledger.events, now, writes)
    woken = [queue for queue in rows if room.set_wake_time(queue, ledger.now)]
    _write_rows(ledger, writes)
    writes.send()
    if not turn and any(
        clock.elapsed_ms(ledger.now, q.wake_at or ledger.now) < wakeup.SOON_MS for q in woken
    ):
        transaction.on_commit(wakeup.wake_workers)


def _write_rows(ledger: Ledger, write: sql.Write) -> None:
    queues, groups = list(ledger.queues.values()), list(ledger.groups.values())
    of_queues = {name for queue in queues for name in ledger.changed(queue)}.intersection(STATE_FIELDS)
    of_groups = {name for group in groups for name in ledger.changed(group)}
    if of_queues or of_groups or ledger.figures:
        for queue in queues:
            queue.stamp = getrandbits(62)
        sql.update_models(queues, sorted({*of_queues, "stamp"}), write)
        sql.update_models(groups, sorted(of_groups), write)


def _descendants(ids: set[int]) -> set[int]:
    found: set[int] = set()
    while ids := set(Queue.objects.filter(parent_id__among=ids).values_list("id", flat=True)) - found:
        found |= ids
    return found
