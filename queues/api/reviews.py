from ninja import Body, Query, Router

from queues.access.requests import ApiRequest
from queues.api.short_lists import paged, rows_needed
from queues.inputs.paging import Paging
from queues.inputs.review import CorrectionInput, Inbox, ReviewerInput, Seen, SpreadInput, StatusInput
from queues.models.folder import SHARED
from queues.operations import review
from queues.reports import inbox
from queues.reports.failures import Cause
from queues.reports.inbox import InboxCounts, ReviewerShape
from queues.reports.items import ItemShape, item_shapes
from queues.reports.shape import Listing, Shape

router = Router(by_alias=True, tags=["Review"])


class ReviewedShape(Shape):
    count: int


@router.get("/reviews", response=Listing[ItemShape])
def list_inbox(request: ApiRequest, query: Query[Inbox]) -> Listing[ItemShape]:
    page = inbox.open_inbox(request.actor, query).page()
    return Listing(items=item_shapes(request.actor, page.rows), next=page.next)


@router.get("/reviews/counts", response=InboxCounts)
def count_inbox(request: ApiRequest, query: Query[Inbox]) -> InboxCounts:
    return inbox.open_inbox(request.actor, query).counts()


@router.get("/reviews/causes", response=Listing[Cause])
def list_causes(request: ApiRequest, query: Query[Inbox]) -> Listing[Cause]:
    return paged(inbox.open_inbox(request.actor, query).causes(rows_needed(query)), query)


@router.get("/reviews/reviewers", response=Listing[ReviewerShape])
def list_reviewers(
    request: ApiRequest, paging: Query[Paging], folder: str = SHARED, queue: str = ""
) -> Listing[ReviewerShape]:
    actor = request.actor
    users = inbox.queue_reviewers(actor, queue) if queue else inbox.folder_reviewers(actor, folder)
    return paged(map(ReviewerShape.of, users), paging)


@router.post("/reviews/reviewer", response=ReviewedShape)
def set_reviewer(request: ApiRequest, body: Body[ReviewerInput]) -> ReviewedShape:
    return ReviewedShape(count=review.set_reviewer(request.actor, body))


@router.post("/reviews/take", response=ReviewedShape)
def take_reviews(request: ApiRequest, body: Body[Seen]) -> ReviewedShape:
    return ReviewedShape(count=review.take(request.actor, body))


@router.post("/reviews/spread", response=ReviewedShape)
def spread_reviews(request: ApiRequest, body: Body[SpreadInput]) -> ReviewedShape:
    return ReviewedShape(count=review.spread(request.actor, body))


@router.post("/reviews/status", response=ReviewedShape)
def set_review_status(request: ApiRequest, body: Body[StatusInput]) -> ReviewedShape:
    return ReviewedShape(count=review.set_status(request.actor, body))


@router.post("/reviews/correct", response=ReviewedShape)
def correct_and_retry(request: ApiRequest, body: Body[CorrectionInput]) -> ReviewedShape:
    return ReviewedShape(count=review.correct_and_retry(request.actor, body))


@router.post("/reviews/abandon", response=ReviewedShape)
def abandon_failures(request: ApiRequest, body: Body[Seen]) -> ReviewedShape:
    return ReviewedShape(count=review.abandon(request.actor, body))


@router.post("/reviews/delete", response=ReviewedShape)
def delete_failures(request: ApiRequest, body: Body[Seen]) -> ReviewedShape:
    return ReviewedShape(count=review.delete(request.actor, body))
