"""Works the real engine by hand, as a worker would, so that a test chooses each outcome."""

from pydantic_core import to_json

from queues.engine import STEP, clock, groups, locked, staging, steps
from queues.engine.add import CommitType, add_items
from queues.engine.insert import NewItem
from queues.engine.settle import Report
from queues.engine.turn import take_turn
from queues.models import Item, Worker
from queues.portions import portions
from queues.triggers import outcome


def new_item(queue, content=None, **fields):
    return NewItem(**{"content": to_json(content or {}), "trigger_id": queue.trigger_id, **fields})


def add(queue, content=None, *, children=(), **fields):
    new = new_item(queue, content, child_ids=[child.pk for child in children], **fields)
    with locked(queue, *(child.queue_id for child in children)) as ledger:
        added, refused = add_items(ledger, queue, [new], CommitType.ALL_OR_NOTHING)
    if refused:
        raise refused[0]
    return Item.objects.get(pk=added[0].item_id)


def add_many(queue, count, **fields):
    with locked(queue) as ledger:
        items = [new_item(queue, {"number": number}, **fields) for number in range(count)]
        added, _ = add_items(ledger, queue, items, CommitType.ALL_OR_NOTHING)
    return list(Item.objects.filter(id__among=[one.item_id for one in added.values()]).order_by("id"))


def add_group(queue, count, **options):
    with locked(queue) as ledger:
        group = groups.open_group(ledger, queue, "rows", **options)
        for chunk in portions((new_item(queue, {"number": number}) for number in range(count)), STEP):
            staging.stage(ledger, group, chunk)
        groups.accept(ledger, group)
    steps.bring_up_to_date(group)
    return fresh(group)


def fresh(row):
    return type(row).objects.get(pk=row.pk)


class Driver:
    def __init__(self):
        now = clock.now()
        self.worker = Worker.objects.create(host="test", pid=1, slots=100, started_at=now, heartbeat_at=now)
        self.last_ledger = None

    def take_turn(self, reports, **options):
        turn = take_turn(self.worker.pk, reports, last=self.last_ledger, **options)
        self.last_ledger = turn.ledger
        return turn

    def claim(self, count=100, idle=True):
        return self.take_turn([], free=count, idle=idle).claims

    def report(self, claims, result):
        reports = [Report(claim.item_id, claim.attempt, claim.queue_id, result) for claim in claims]
        self.take_turn(reports, free=0, idle=True)

    def complete(self, claims, result=None):
        self.report(claims, outcome.completed(result))

    def fail(self, claims, message="It failed.", kind="business"):
        self.report(claims, outcome.failed(outcome.Ending(kind), message))

    def complete_all(self, result=None):
        while claims := self.claim():
            self.complete(claims, result)

    def fail_all(self, message="It failed.", kind="business"):
        while claims := self.claim():
            self.fail(claims, message, kind)
