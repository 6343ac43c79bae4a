"""The failed items that still need review."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet, Sum

from queues.access import reviewers, scope
from queues.access.actor import Actor
from queues.inputs.item_filter import ItemFilter, ItemQuery
from queues.inputs.review import Inbox
from queues.models import FailureTally, Item, ItemGroup, Queue, ReviewStatus, Role, User
from queues.models.item import PAYLOADS
from queues.reports import failures
from queues.reports.item_matches import find_group
from queues.reports.items import ItemPage, list_items
from queues.reports.shape import Shape

STATUSES = {
    "unassigned": [ReviewStatus.NONE],
    "mine": [ReviewStatus.IN_REVIEW],
    "all": failures.OPEN_REVIEWS,
}


class InboxCounts(Shape):
    unassigned: int
    mine: int
    all: int


class ReviewerShape(Shape):
    id: str
    username: str
    name: str

    @classmethod
    def of(cls, user: User) -> "ReviewerShape":
        return cls(id=str(user.pk), username=user.username, name=user.get_full_name())


@dataclass(frozen=True)
class OpenInbox:
    actor: Actor
    asked: Inbox
    queue: Queue | None
    group: ItemGroup | None

    def counts(self) -> InboxCounts:
        sums = {view: Sum("count", filter=self._in(view), default=0) for view in InboxCounts.model_fields}
        return InboxCounts(**self._tallies().filter(self._narrowed()).aggregate(**sums))

    def causes(self, limit: int = failures.CAUSES_SHOWN) -> list[failures.Cause]:
        """Those of the view, whichever of them is chosen."""
        return failures.causes_among(self._in_view(), limit)

    def chosen_cause(self) -> failures.Cause | None:
        chosen = (
            failures.causes_among(self._in_view().filter(self._narrowed()))
            if self.asked.cause is not None
            else []
        )
        return next(iter(chosen), None)

    @property
    def filter(self) -> ItemFilter:
        """The same items, as lists and bulk actions name them."""
        asked = self.asked
        return ItemFilter(
            queue=asked.queue,
            batch_id=asked.batch,
            cause=asked.cause,
            state=["failed"],
            review_status=STATUSES[asked.view],
            reviewer="me" if asked.view == "mine" else None,
        )

    def page(self, payloads: Sequence[str] = PAYLOADS) -> ItemPage:
        return self._page(self.asked.limit, self.asked.cursor, payloads)

    def after(self, item_id: int | None) -> Item | None:
        """The next item down the list, and the top one again at the end."""
        below = self._page(1, str(item_id)).rows if item_id else []
        return next((item for item in below or self._page(1, None).rows if item.pk != item_id), None)

    def _page(self, limit: int, cursor: str | None, payloads: Sequence[str] = ()) -> ItemPage:
        query = ItemQuery(**self.filter.model_dump(), limit=limit, cursor=cursor)
        return list_items(self.actor, query, seconds=None, payloads=payloads)

    def _tallies(self) -> QuerySet[FailureTally]:
        return failures.tallies(self.actor, self.queue, self.group)

    def _in_view(self) -> QuerySet[FailureTally]:
        return self._tallies().filter(self._in(self.asked.view))

    def _narrowed(self) -> Q:
        return Q() if self.asked.cause is None else Q(cause=self.asked.cause)

    def _in(self, view: str) -> Q:
        return Q(review_status__in=STATUSES[view]) & (Q(reviewer=self.actor.user) if view == "mine" else Q())


def open_inbox(actor: Actor, asked: Inbox) -> OpenInbox:
    queue = scope.find_queue(actor, asked.queue, Role.VIEWER) if asked.queue else None
    return OpenInbox(actor, asked, queue, find_group(actor, asked.batch) if asked.batch else None)


def queues_with_failures(actor: Actor) -> QuerySet[Queue]:
    waiting = failures.tallies(actor).filter(failures.NEEDS_REVIEW).values("queue")
    return Queue.objects.filter(pk__in=waiting).only("name", "code").order_by("name")


def folder_reviewers(actor: Actor, folder: str) -> list[User]:
    return list(reviewers.in_folders([scope.find_folder(actor, folder, Role.REVIEWER)]))


def queue_reviewers(actor: Actor, queue: str) -> list[User]:
    return reviewers.of_queues([scope.find_queue(actor, queue, Role.REVIEWER).pk])
