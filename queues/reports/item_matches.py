"""The items that match a filter. Indexes offer candidates, and each is checked against all of it."""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import islice, takewhile
from operator import or_
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import OuterRef, Q, QuerySet, Sum

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import clock, groups
from queues.errors import NotFound
from queues.inputs.item_filter import ItemFilter
from queues.inputs.items import PRIORITIES
from queues.models import FailureTally, Item, ItemGroup, Priority, Queue, ReviewStatus, Role, State, User
from queues.models.counts import COUNTERS, Counts
from queues.models.item import FINAL
from queues.models.keys import parse_key
from queues.models.queue import HOLD_FIELDS
from queues.reports.item_ranges import Ranges, id_bound, newest_first
from queues.reports.item_text import TextSearch

LARGEST_STEP = 5000
QUICK_STEP_SECONDS = 0.1


class Part(NamedTuple):
    """Items that a counter counts. Ready ones are split into High and the rest."""

    state: str
    high: bool | None = None

    @property
    def condition(self) -> Q:
        is_high = Q(priority=Priority.HIGH)
        return Q(state=self.state) & {None: Q(), True: is_high, False: ~is_high}[self.high]

    def count_in(self, counts: Counts) -> int:
        if self.high is None:
            return getattr(counts, f"n_{self.state}")
        return counts.n_prioritized if self.high else counts.n_ready - counts.n_prioritized


class ScanStep(NamedTuple):
    """The matches among `examined` candidates. The scan goes on below `cursor`, or has ended."""

    ids: list[int]
    examined: int
    cursor: int | None


class Matches:
    def __init__(self, actor: Actor, by: ItemFilter) -> None:
        self.actor, self.by = actor, by
        self.queue = scope.find_queue(actor, by.queue, Role.VIEWER) if by.queue else None
        visible = scope.queues(actor, Role.VIEWER)
        self.group = find_group(actor, by.batch_id) if by.batch_id else None
        if self.queue:
            visible = visible.filter(pk=self.queue.pk)
        if self.group:
            visible = visible.filter(pk__in=groups.queue_ids(self.group))
        if by.folder:
            visible = visible.filter(scope.find_folder(actor, by.folder, Role.VIEWER).lists_queue)
        self.queues = list(visible.only("uuid", "name", "encrypted", *COUNTERS, *HOLD_FIELDS))
        self.search = (by.search or "").strip()
        self.key = parse_key(self.search)
        self.parts: defaultdict[Part, list[Queue]] = defaultdict(list)
        for queue in self.queues:
            for part in self._parts_of(queue):
                self.parts[part].append(queue)

    @property
    def unsearched(self) -> list[Queue]:
        """The queues whose content and errors the search passes over."""
        return [queue for queue in self.queues if queue.encrypted] if self.search and not self.key else []

    @cached_property
    def count(self) -> int | None:
        """The number of matches, where the counters tell it."""
        by = self.by
        if self.search or by.reference or by.created_from or by.created_before or by.overdue:
            return None
        if by.priority and not all(part.high for part in self.parts):
            return None
        if self.group and self.group.moving_from_id:
            return None
        if not self._failure_filter:
            return self.candidates
        if any(part.state != State.FAILED for part in self.parts):
            return None
        return self._tallies.aggregate(total=Sum("count"))["total"] or 0

    @cached_property
    def candidates(self) -> int:
        """About how many items a whole scan examines."""
        return sum(
            part.count_in(owner)
            for part, queues in self.parts.items()
            for owner in ([self.group] if self.group else queues)
        )

    def first(
        self, limit: int, below: int | None = None, offset: int = 0, seconds: float | None = None
    ) -> ScanStep:
        """Up to `limit` matches, or what was found in the time. An offset has no cursor to resume from."""
        ids: list[int] = []
        started, examined, to_skip = time.monotonic(), 0, offset
        for step in self.scan(below, offset + limit + 1):
            ids += step.ids[to_skip:]
            examined, to_skip = examined + step.examined, max(to_skip - len(step.ids), 0)
            if len(ids) > limit:
                return ScanStep(ids[:limit], examined, ids[limit - 1])
            if seconds is not None and not offset and time.monotonic() - started > seconds:
                break
        return ScanStep(ids, examined, step.cursor)

    def scan(self, below: int | None = None, first_step: int = LARGEST_STEP) -> Iterator[ScanStep]:
        """Newest first, in steps that each take a moment however rare the matches are."""
        candidates, size = self._candidates(below), min(first_step, LARGEST_STEP)
        text = TextSearch(self.search, [queue.pk for queue in self.unsearched])
        while True:
            started = time.monotonic()
            ids = list(islice(candidates, size))
            found = self.check(ids)
            if self.search and not self.key:
                found = list(text.among(found))
            yield ScanStep(sorted(found, reverse=True), len(ids), ids[-1] if len(ids) == size else None)
            if len(ids) < size:
                return
            if time.monotonic() - started < QUICK_STEP_SECONDS:
                size = min(size * 2, LARGEST_STEP)

    def _parts_of(self, queue: Queue) -> list[Part]:
        names: set[str] = set(self.by.state or State.values)
        if self.by.overdue:
            names -= set(FINAL)
        states = names & set(State.values)
        if "waitingChildren" in names:
            states.add("blocked")
        if "paused" in names:
            states |= {"held", "ready"} if queue.holds else {"held"}
        if self.by.failure_kind or self.by.cause is not None or self._only_open_reviews:
            return [Part("failed")] if "failed" in names else []
        cards = {"prioritized": True, "waiting": False}
        highs = {
            high for name, high in cards.items() if "ready" in states or (name in names and not queue.holds)
        }
        if self.by.priority:
            highs &= {self.by.priority == "High"}
        ready = [Part("ready")] if len(highs) == 2 else [Part("ready", high) for high in highs]
        return ready + [Part(state) for state in sorted(states - {"ready"})]

    @property
    def _only_open_reviews(self) -> bool:
        """A retried item keeps its review status. The other statuses are those of failed items."""
        return bool(self.by.review_status) and ReviewStatus.RETRIED not in self.by.review_status

    @cached_property
    def _failure_filter(self) -> Q:
        """Holds for items and for their tallies alike."""
        by, found = self.by, Q()
        if by.failure_kind:
            found &= Q(failure_kind__in=by.failure_kind)
        if by.cause is not None:
            found &= Q(cause=by.cause)
        if by.review_status:
            found &= Q(review_status__in=by.review_status)
        if by.reviewer == "none":
            found &= Q(reviewer=None)
        elif by.reviewer:
            name = self.actor.name if by.reviewer == "me" else by.reviewer
            users = User.objects.filter(Q(username=name) | Q(pk=scope.as_uuid(name)))
            found &= Q(reviewer__in=list(users.values_list("pk", flat=True)))
        return found

    @property
    def _tallies(self) -> QuerySet[FailureTally]:
        queue_ids = [queue.pk for queue in self.parts.get(Part("failed"), [])]
        tallies = FailureTally.objects.filter(self._failure_filter, queue_id__among=queue_ids)
        return tallies.filter(group=self.group) if self.group else tallies

    def check(self, ids: list[int]) -> list[int]:
        """Those that match now, the text search aside."""
        if not ids or not self.parts:
            return []
        by = self.by
        places = [part.condition & Q(queue_id__among=[q.pk for q in qs]) for part, qs in self.parts.items()]
        values = {
            "group": self.group,
            "priority": by.priority and PRIORITIES[by.priority],
            "created_at__gte": by.created_from,
            "created_at__lt": by.created_before,
            "due_at__lt": clock.now() if by.overdue else None,
            "reference": by.reference or None,
            "nonce": self.key and self.key.nonce,
        }
        given = {name: value for name, value in values.items() if value is not None}
        wanted = reduce(or_, places) & self._failure_filter & Q(**given)
        # The filter is a column and not a condition, so that the only plan is by primary key.
        verdicts = Item.objects.filter(id__among=ids).annotate(matches=wanted).values_list("id", "matches")
        return [item_id for item_id, matches in verdicts if matches]

    def _candidates(self, below: int | None) -> Iterator[int]:
        if self.key:
            ids = [self.key.item_id]
        elif self.by.reference:
            ids = list(Item.objects.filter(reference=self.by.reference).values_list("id", flat=True))
        else:
            return self._from_ranges(below)
        return iter(sorted((pk for pk in ids if below is None or pk < below), reverse=True))

    def _from_ranges(self, below: int | None) -> Iterator[int]:
        by = self.by
        if by.created_before and (top := id_bound(by.created_before, newer=True)):
            below = min(below or top, top)
        bottom = (by.created_from and id_bound(by.created_from, newer=False)) or 0
        parts = [part for part in self.parts if not self.group or part.count_in(self.group)]
        ids = newest_first([one for part in parts for one in self._ranges(part)], below)
        return takewhile(bottom.__lt__, ids)

    def _ranges(self, part: Part) -> list[Ranges]:
        if self.group:
            group = ItemGroup.objects.filter(pk=self.group.pk)
            return [Ranges("item_by_group", group, {"group_id": OuterRef("pk"), "state": part.state})]
        queue_ids = [queue.pk for queue in self.parts[part] if part.count_in(queue)]
        queues = Queue.objects.filter(id__among=queue_ids)
        if not queue_ids:
            return []
        if part.high:
            return [Ranges("item_prioritized", queues, {"queue_id": OuterRef("pk")})]
        if part.state != State.FAILED or not self._failure_filter:
            return [Ranges("item_by_state", queues, {"queue_id": OuterRef("pk"), "state": part.state})]
        if self.by.cause is not None or self.by.failure_kind:
            return [Ranges("item_by_cause", self._tallies, _as_tallied("cause"))]
        assigned = _as_tallied("review_status", "reviewer_id")
        return [
            Ranges("item_by_review", self._tallies.exclude(reviewer=None), assigned),
            Ranges("item_by_review", self._tallies.filter(reviewer=None), assigned | {"reviewer_id": None}),
        ]


def find_group(actor: Actor, batch_id: UUID) -> ItemGroup:
    for group in ItemGroup.objects.filter(uuid=batch_id, queue__in=scope.queues(actor, Role.VIEWER)):
        return group
    raise NotFound(f"There is no batch “{batch_id}”.")


def _as_tallied(*columns: str) -> dict[str, Any]:
    return {name: OuterRef(name) for name in ("queue_id", *columns)}
