from queues.models.activity import Bucket, Event, FailureTally, RateClaim, Span
from queues.models.alert import Alert, AlertEmail, AlertKind, AlertRule, WebhookFormat
from queues.models.archive import Archive, ArchivedPart, Rule, Sweep
from queues.models.attempt import Attempt, ProgressNote
from queues.models.bulk_action import BulkAction, BulkChunk, BulkStatus
from queues.models.deletion import QueueDeletion
from queues.models.delivery import Delivery, DeliveryTry
from queues.models.discussion import Attachment, Comment
from queues.models.flow import Dependency
from queues.models.folder import Folder, Membership, Role
from queues.models.group import ItemGroup, ReservedReference, StagedChunk
from queues.models.idempotency import IdempotentRequest
from queues.models.item import FailureKind, Item, Lane, OnChildFailure, Priority, ReviewStatus, State
from queues.models.journal import JournalEntry
from queues.models.queue import Hold, Queue, RetentionAction
from queues.models.schedule import Schedule
from queues.models.token import ApiToken
from queues.models.trigger import Trigger, TriggerKind
from queues.models.user import User
from queues.models.worker import Pulse, Worker

__all__ = [
    "Alert",
    "AlertEmail",
    "AlertKind",
    "AlertRule",
    "ApiToken",
    "Archive",
    "ArchivedPart",
    "Attachment",
    "Attempt",
    "Bucket",
    "BulkAction",
    "BulkChunk",
    "BulkStatus",
    "Comment",
    "Delivery",
    "DeliveryTry",
    "Dependency",
    "Event",
    "FailureKind",
    "FailureTally",
    "Folder",
    "Hold",
    "IdempotentRequest",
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
    "QueueDeletion",
    "RateClaim",
    "ReservedReference",
    "RetentionAction",
    "ReviewStatus",
    "Role",
    "Rule",
    "Schedule",
    "Span",
    "StagedChunk",
    "State",
    "Sweep",
    "Trigger",
    "TriggerKind",
    "User",
    "WebhookFormat",
    "Worker",
]
