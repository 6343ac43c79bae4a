"""The verbs of `queue-items` for the review cycle."""

from typing import Annotated

from django_typer.management import command
from typer import Argument, Option

from queues.access.actor import Actor
from queues.errors import Invalid
from queues.inputs.base import parse
from queues.inputs.review import ReviewerInput, Seen, StatusInput
from queues.management import addressing
from queues.management.actor import command_line_actor
from queues.management.items.changing import Changing
from queues.management.items.reading import UniqueKeys
from queues.management.options import FolderKey, FolderPath, Output, given
from queues.management.output import Format
from queues.management.rows import pascal_row
from queues.models import Folder, ReviewStatus
from queues.operations import review
from queues.reports.inbox import ReviewerShape, folder_reviewers


class Reviewing(Changing):
    @command(name="get-reviewers")
    def get_reviewers(
        self, folder_path: FolderPath = None, folder_key: FolderKey = None, output: Output = Format.TABLE
    ) -> None:
        """List the people who may review in a folder."""
        actor = command_line_actor()
        users = folder_reviewers(actor, str(addressing.folder_of(actor, folder_path, folder_key).pk))
        found = [pascal_row(ReviewerShape.of(user), id="Key", username="UserName") for user in users]
        self.show_list(output, "QueueItemReviewers", found)

    @command(name="set-reviewer")
    def set_reviewer(
        self,
        unique_keys: UniqueKeys,
        user_key: Annotated[str, Option(help="The reviewer's Key, from get-reviewers.")],
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        output: Output = Format.TABLE,
    ) -> None:
        """Assign failed items to a reviewer."""
        actor, folder = _holding(unique_keys, folder_path, folder_key)
        name = addressing.reviewer_with_key(actor, folder, user_key).username
        count = review.set_reviewer(actor, given(ReviewerInput, unique_keys=unique_keys, reviewer=name))
        self.show(output, "QueueItemReviewerSet", {"Count": count, "Reviewer": name})

    @command(name="unset-reviewer")
    def unset_reviewer(
        self,
        unique_keys: UniqueKeys,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        output: Output = Format.TABLE,
    ) -> None:
        """Take failed items away from their reviewers."""
        actor, _ = _holding(unique_keys, folder_path, folder_key)
        count = review.set_reviewer(
            actor, parse(ReviewerInput, {"unique_keys": unique_keys, "reviewer": None})
        )
        self.show(output, "QueueItemReviewerUnset", {"Count": count})

    @command(name="set-review-status")
    def set_review_status(
        self,
        status: Annotated[ReviewStatus, Argument(help="Retried runs the items again.")],
        unique_keys: UniqueKeys,
        folder_path: FolderPath = None,
        folder_key: FolderKey = None,
        output: Output = Format.TABLE,
    ) -> None:
        """Set the review status of failed items: all of them, or none."""
        actor, _ = _holding(unique_keys, folder_path, folder_key)
        asked = given(StatusInput, unique_keys=unique_keys, status=status)
        try:
            count = review.set_status(actor, asked)
        except Invalid:
            if status != ReviewStatus.IN_REVIEW:
                raise
            # Elsewhere InReview assigns the caller, who here is not a user.
            raise Invalid("An item in review needs a reviewer. Assign one with set-reviewer.") from None
        self.show(output, "QueueItemReviewStatusSet", {"Count": count, "ReviewStatus": status.value})


def _holding(keys: list[str], folder_path: str | None, folder_key: str | None) -> tuple[Actor, Folder]:
    """The actor, and the named folder provided that it holds these items."""
    actor = command_line_actor()
    folder = addressing.folder_of(actor, folder_path, folder_key)
    addressing.items_in(actor, folder, given(Seen, unique_keys=keys).unique_keys)
    return actor, folder
