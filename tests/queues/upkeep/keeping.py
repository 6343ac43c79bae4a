"""Running retention by hand, and reading what it kept."""

from queues.engine import locked
from queues.models import Item
from queues.models.archive import Archive
from queues.reports.archives import records


def run(duty):
    while duty():
        pass


def configure(queue, **settings):
    with locked(queue) as ledger:
        current = ledger.queue(queue)
        vars(current).update(settings, version=current.version + 1)
        current.save()


def archived():
    return [record for archive in Archive.objects.filter(draft=False) for record in records(archive)]


def archived_keys():
    return sorted(record["key"] for record in archived() if record["type"] == "item")


def remaining():
    return list(Item.objects.order_by("id"))


def skipped(queue, rule):
    return queue.sweeps.get(rule=rule).skipped


def change(items, edit, *arguments, **options):
    with locked(*(item.queue_id for item in items)) as ledger:
        loaded = ledger.load(Item.objects.filter(id__among=[item.pk for item in items]))
        edit(ledger, loaded, *arguments, **options)
