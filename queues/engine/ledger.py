"""Every change to an item passes through the ledger of its transaction, which keeps the counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from datetime import datetime
from typing import Any

from django.db.models import Model, QuerySet

from queues.engine import sql
from queues.engine.place import Place
from queues.models import Item, ItemGroup, Queue, State
from queues.models.fields import NEVER
from queues.models.item import PAYLOADS

# How many items a big operation changes in one transaction: about 100 ms of work.
STEP = 2000

EVENT_OF_STATE: dict[str, str] = {State.ACTIVE: "started"}


class Ledger:
    def __init__(self, queues: Iterable[Queue], now: datetime) -> None:
        self.now = now
        self.queues = {queue.pk: queue for queue in queues}
        self.groups: dict[int, ItemGroup] = {}
        self.events: dict[tuple[int, str], tuple[int, int | None]] = {}
        self.figures: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self.failures: Counter[Place] = Counter()
        # Items that others wait for, and whose state has changed since those were last told.
        self.news: set[int] = set()
        # The stored buckets that this transaction knows, as `metrics` keeps them.
        self.buckets: dict[tuple[int, int, int], Any] = {}
        # Nobody has written these queues since this process's last turn.
        self.follows_on = False
        self._known_groups: dict[int, ItemGroup] = {}
        self._loaded: dict[tuple[type, int], dict[str, Any]] = {}
        self._remember(self.queues.values())

    def follow(self, last: "Ledger") -> None:
        """Take over what a committed ledger read, if it is still true. That spares a turn two statements."""
        groups, buckets, stamps = last.groups, last.buckets, last._stamps()
        # This transaction changes them in place, and may yet fail.
        last.groups, last.buckets, last.queues = {}, {}, {}
        if stamps == self._stamps():
            self.follows_on, self.buckets = True, buckets
            # A group on the move is also written under its other queue's lock.
            self._known_groups = {pk: group for pk, group in groups.items() if not group.moving_from_id}

    def _stamps(self) -> dict[int, int]:
        return {pk: queue.stamp for pk, queue in self.queues.items()}

    def queue(self, queue: Queue | int) -> Queue:
        """The locked copy: the one to read and change."""
        return self.queues[queue if isinstance(queue, int) else queue.pk]

    def group(self, group: ItemGroup | int) -> ItemGroup:
        group_id = group if isinstance(group, int) else group.pk
        self.lock_groups([group_id])
        return self.groups[group_id]

    def lock_groups(self, ids: Iterable[int | None]) -> None:
        if missing := [pk for pk in set(ids) if pk is not None and pk not in self.groups]:
            known = self._known_groups
            groups = (
                [known[pk] for pk in missing]
                if known.keys() >= set(missing)
                else sql.lock(ItemGroup, missing)
            )
            self.groups |= {group.pk: group for group in groups}
            self._remember(groups)

    def load(self, selection: QuerySet[Item], *payloads: str) -> list[Item]:
        """Items to change one by one and then `save`. Name the payloads that you will read."""
        items = list(selection.defer(*(name for name in PAYLOADS if name not in payloads)))
        self.lock_groups(item.group_id for item in items)
        self._remember(items)
        return items

    def save(self, items: Sequence[Item]) -> None:
        by_columns = defaultdict(list)
        for item in items:
            loaded = self._loaded[Item, item.pk]
            before, after = Place(*(loaded[name] for name in Place._fields)), Place.of(item)
            self.count(before, after, 1, item.pk)
            self.position(after, item.pk, item.lane, item.rank, item.run_at)
            if item.watched and before.state != after.state:
                self.news.add(item.pk)
            by_columns[tuple(self.changed(item))].append(item)
        for columns, alike in by_columns.items():
            sql.update_models(alike, columns)
        self._remember(items)

    def move(self, selection: QuerySet[Item], **values: Any) -> list[int]:
        """Give the same values to every selected item, and return their ids."""
        rows = list(selection.values_list("id", "watched", "lane", "rank", "run_at", *Place._fields))
        if not rows:
            return []
        placing = {name: value for name, value in values.items() if name in Place._fields}
        by_place = defaultdict(list)
        for row in rows:
            by_place[row[5:]].append(row)
        self.lock_groups(Place(*place).group_id for place in by_place)
        for place, alike in by_place.items():
            before = Place(*place)
            after = before._replace(**placing)
            self.count(before, after, len(alike), alike[0][0])
            for item_id, watched, lane, rank, run_at, *_ in alike:
                self.position(after, item_id, lane, rank, values.get("run_at", run_at))
                if watched and before.state != after.state:
                    self.news.add(item_id)
        ids = [row[0] for row in rows]
        Item.objects.filter(id__among=ids).update(**values)
        return ids

    def count(self, before: Place | None, after: Place | None, count: int, first_id: int | None) -> None:
        """Account for items that were added, changed or removed."""
        for place, change in ((before, -count), (after, count)):
            if place is None:
                continue
            owners = [self.queues[place.queue_id], *([self.group(place.group_id)] if place.group_id else [])]
            for owner in owners:
                for counter in place.counters:
                    setattr(owner, counter, getattr(owner, counter) + change)
            if place.state == "failed":
                self.failures[place] += change
        if after is None or (before is not None and before.state == after.state):
            return
        if before is None:
            self.figures[after.queue_id]["added"] += count
        elif after.state in ("completed", "failed"):
            self.figures[after.queue_id][str(after.state)] += count
            if after.failure_kind:
                self.figures[after.queue_id][str(after.failure_kind)] += count
        kind = "added" if before is None else EVENT_OF_STATE.get(after.state, str(after.state))
        self.event(after.queue_id, kind, count, first_id)

    def position(self, place: Place, item_id: int, lane: str, rank: int, run_at: datetime) -> None:
        """Let the queue know where to look for a ready item, and when for a delayed one."""
        queue = self.queues[place.queue_id]
        if place.state == "ready":
            head = queue.heads.get(lane)
            if head is None or [rank, item_id] < head:
                queue.heads[str(lane)] = [rank, item_id]
        elif place.state == "delayed" and run_at < (queue.next_due_at or NEVER):
            queue.next_due_at = run_at

    def event(self, queue_id: int, kind: str, count: int = 0, first_id: int | None = None) -> None:
        so_far, first = self.events.get((queue_id, kind), (0, first_id))
        self.events[queue_id, kind] = (so_far + count, first)

    def changed(self, row: Model) -> list[str]:
        loaded = self._loaded[type(row), row.pk]
        return [
            n for n, value in vars(row).items() if n[0] != "_" and (n not in loaded or loaded[n] != value)
        ]

    def loaded_copy(self, group: ItemGroup) -> ItemGroup:
        """The group as this transaction found it."""
        found = copy(group)
        vars(found).update(self._loaded[ItemGroup, group.pk])
        return found

    def _remember(self, rows: Iterable[Model]) -> None:
        for row in rows:
            values = vars(row).copy()
            for name in ("heads", "linked_ids", "removed"):
                if name in values:
                    values[name] = copy(values[name])
            self._loaded[type(row), row.pk] = values
