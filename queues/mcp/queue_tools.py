"""Tools that configure and steer queues."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.base import WHOLE, Input, Name, Positive, Text, parse
from queues.inputs.queues import CatalogueFilter, Deletion, QueueChanges, QueueInput
from queues.mcp import words
from queues.mcp.tool import Effect, NoArguments, OneQueue, tool
from queues.models import Queue, Role
from queues.models.folder import SHARED
from queues.operations import control, queue_deletion
from queues.operations import queues as operations
from queues.reports import queues as reports
from queues.reports.shape import Shape

Retries = Annotated[int, Field(ge=0, le=3), WHOLE]
Priority = Annotated[int, Field(ge=words.HIGHEST, le=words.LOWEST), WHOLE]
NAME = "Unique in its folder."
DESCRIPTION = "What the queue is for."
CONCURRENCY = "How many runs may be in progress at once: 1 or more."
RETRIES = "How often a run that ends in ERROR or TIMEOUT is tried again: 0 to 3."
PRIORITY = "From 1, which gets free workers first, to 10."


class NewQueue(Input):
    name: Name = Field(description=NAME)
    description: Text | None = Field(default=None, description=DESCRIPTION)
    concurrency_limit: Positive = Field(description=CONCURRENCY)
    max_retries: Retries = Field(default=0, description=RETRIES)
    priority: Priority = Field(default=5, description=PRIORITY)


class QueueUpdate(OneQueue):
    name: Name | None = Field(default=None, description=NAME)
    description: Text | None = Field(default=None, description=DESCRIPTION)
    concurrency_limit: Positive | None = Field(default=None, description=CONCURRENCY)
    max_retries: Retries | None = Field(default=None, description=RETRIES)
    priority: Priority | None = Field(default=None, description=PRIORITY)
    version: Positive = Field(description="The queue's version as get_queue last gave it.")


class QueueReply(Shape):
    id: UUID
    name: str
    code: str
    description: str
    status: str = Field(description="`paused` under any hold, and otherwise `waiting`: it starts runs.")
    holds: list[str] = Field(description="Why it is paused: manual, schedule, parent or breaker.")
    concurrency_limit: int | None = Field(description="Null is no limit.")
    max_retries: int
    priority: int = Field(description=PRIORITY)
    trigger_id: str | None
    folders: list[str] = Field(description="The members of these folders have access, each by their role.")
    version: int
    created: datetime
    creator: str
    modified: datetime
    modifier: str

    @classmethod
    def of(cls, queue: reports.QueueShape) -> "QueueReply":
        return cls.model_validate(dict(queue) | {"priority": words.told_priority(queue.priority)})


class QueueList(Shape):
    queues: list[QueueReply]


class QueueDeleted(Shape):
    id: UUID
    deleted: bool
    runs_removed: bool = Field(description="False while they are still being removed in the background.")


@tool(Effect.CHANGES, idempotent=False)
def create_queue(actor: Actor, new: NewQueue) -> QueueReply:
    """Create a queue, which runs work within a concurrency limit. Do this only when the user asks for a new
    queue. It goes in the folder Shared, or else in the one folder that the user manages."""
    values = _settings(new) | {"folder": _home_folder(actor)}
    return _reply(actor, operations.create_queue(actor, parse(QueueInput, values)))


@tool(Effect.READS)
def list_queues(actor: Actor, _: NoArguments) -> QueueList:
    """List every queue that the user may see, with its id, status, limits and priority."""
    queues = reports.matching_queues(actor, CatalogueFilter()).order_by("name", "id")
    return QueueList(queues=[QueueReply.of(shape) for shape in reports.shape_queues(actor, list(queues))])


@tool(Effect.READS)
def get_queue(actor: Actor, asked: OneQueue) -> QueueReply:
    """Read one queue: its settings, status, the folders that have access, and the version that
    update_queue needs."""
    return QueueReply.of(reports.get_queue(actor, asked.queue_id))


@tool(Effect.CHANGES)
def update_queue(actor: Actor, asked: QueueUpdate) -> QueueReply:
    """Change the settings that you give, and no others. It is refused if someone has changed the queue since
    you read its version."""
    changes = parse(QueueChanges, _settings(asked))
    return _reply(actor, operations.update_queue(actor, asked.queue_id, changes))


@tool(Effect.DESTROYS)
def delete_queue(actor: Actor, asked: OneQueue) -> QueueDeleted:
    """Delete a queue with all its runs and their results, for good. Confirm with the user first.
    To stop work for a while, use pause_queue."""
    queue = scope.find_queue(actor, asked.queue_id, Role.MANAGER)
    emptied = queue_deletion.delete_queue(actor, queue.uuid, Deletion(items="delete"))
    return QueueDeleted(id=queue.uuid, deleted=True, runs_removed=emptied)


@tool(Effect.CHANGES)
def start_queue(actor: Actor, asked: OneQueue) -> QueueReply:
    """Let a paused queue start its pending runs again. If the reply is still `paused`, its schedule or its
    parent holds it: explain_queue says until when."""
    return _reply(actor, control.resume_queue(actor, asked.queue_id))


@tool(Effect.CHANGES)
def pause_queue(actor: Actor, asked: OneQueue) -> QueueReply:
    """Keep a queue from starting runs until start_queue is called. Runs in progress finish."""
    return _reply(actor, control.pause_queue(actor, asked.queue_id))


def _reply(actor: Actor, queue: Queue) -> QueueReply:
    return QueueReply.of(reports.shape_queue(actor, queue))


def _settings(given: Input) -> dict[str, Any]:
    values = given.model_dump(exclude_none=True, exclude={"queue_id"})
    if "priority" in values:
        values["priority"] = words.stored_priority(values["priority"])
    return values


def _home_folder(actor: Actor) -> str:
    """The tool has no parameter for a folder."""
    managed = set(scope.folders(actor, Role.MANAGER).values_list("path", flat=True))
    tops = [path for path in managed if path.rpartition("/")[0] not in managed]
    return tops[0] if len(tops) == 1 else SHARED


TOOLS = (create_queue, list_queues, get_queue, update_queue, delete_queue, start_queue, pause_queue)
