from queues.models import (  # noqa: F401
    alert,
    archive,
    bulk_action,
    deletion,
    delivery,
    discussion,
    idempotency,
    schedule,
    token,
)
from queues.models.activity import Bucket, Event, FailureTally, RateClaim, Span
from queues.models.attempt import Attempt, ProgressNote
from queues.models.flow import Dependency
from queues.models.folder import Folder, Membership, Role
from queues.models.group import ItemGroup, ReservedReference, StagedChunk
from queues.models.item import FailureKind, Item, Lane, OnChildFailure, Priority, ReviewStatus, State
from queues.models.journal import JournalEntry
from queues.models.queue import Hold, Queue, RetentionAction
from queues.models.trigger import Trigger, TriggerKind
from queues.models.user import User
from queues.models.worker import Pulse, Worker

__all__ = [
    "Attempt",
    "Bucket",
    "Dependency",
    "Event",
    "FailureKind",
    "FailureTally",
    "Folder",
    "Hold",
    "Item",
    "ItemGroup",
    "JournalEntry",
    "Lane",
    "Membership",
    "OnChildFailure",
    "Priority",
    "ProgressNote",
    "Pulse",
    "Queue",
    "RateClaim",
    "ReservedReference",
    "RetentionAction",
    "ReviewStatus",
    "Role",
    "Span",
    "StagedChunk",
    "State",
    "Trigger",
    "TriggerKind",
    "User",
    "Worker",
]
