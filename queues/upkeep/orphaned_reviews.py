"""Deactivating a user frees their reviews at once. This finishes that, and notices other lost rights."""

from queues.operations import orphaned_reviews
from queues.upkeep.duties import SHIFT_SECONDS, chore


@chore(needed=lambda: orphaned_reviews.in_review().exists(), every=60)
def free_orphaned_reviews() -> bool:
    return not orphaned_reviews.free(seconds=SHIFT_SECONDS)
