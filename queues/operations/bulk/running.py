"""Carrying a bulk action forward. Any number of processes may do so at once."""

import logging
import time

from django.db import OperationalError, transaction
from django.utils import timezone

from queues.access.actor import Actor
from queues.engine import locked
from queues.errors import QueueControlError
from queues.inputs.base import parse
from queues.models import BulkAction, BulkChunk, BulkStatus, Item
from queues.models.bulk_action import ENDED
from queues.models.item import UNSTARTED
from queues.operations import flow_safety
from queues.operations.bulk.kind import BulkKind, Step, find_kind
from queues.operations.bulk.selection import MOVED_ON, Rights, select_matches, tallied

logger = logging.getLogger(__name__)

LISTED_KEYS = 100
UNEXPECTED = "An unexpected error ended this action. The server's log has the details."


def advance(action: BulkAction, seconds: float) -> BulkAction:
    """Work until the action ends, waits for its confirmation, or the time is spent."""
    ends = time.monotonic() + seconds
    while action.is_busy:
        # A new actor for each step, so that a role taken away stops the very next one.
        actor = Actor.of(action.user) if action.user else Actor.system(action.actor)
        try:
            if action.status == BulkStatus.SELECTING:
                select_matches(actor, action, ends - time.monotonic())
            else:
                _take_step(actor, action)
        except QueueControlError as error:
            end(action, BulkStatus.FAILED, error.message)
        except OperationalError:
            raise
        except Exception:
            logger.exception("The bulk action %s failed.", action.uuid)
            end(action, BulkStatus.FAILED, UNEXPECTED)
        action = BulkAction.objects.select_related("user").get(pk=action.pk)
        if time.monotonic() > ends:
            break
    return action


@transaction.atomic
def end(action: BulkAction, status: BulkStatus, error: str = "") -> None:
    going = BulkAction.objects.filter(pk=action.pk).exclude(status__in=ENDED)
    going.update(status=status, error=error, ended_at=timezone.now())
    BulkChunk.objects.filter(action=action).delete()


def _take_step(actor: Actor, action: BulkAction) -> None:
    kind = find_kind(action.kind)
    chunk = action.chunks.order_by("-pk" if kind.oldest_first else "pk").first()
    if chunk is None:
        return end(action, BulkStatus.DONE)
    parameters, rights = parse(kind.parameters, action.parameters), Rights(actor)
    seen = {item_id: (attempt, state) for item_id, attempt, state in chunk.seen}
    selection = Item.objects.filter(id__among=seen)
    queue_ids = set(selection.values_list("queue_id", flat=True))
    others = kind.other_queues(actor, parameters)
    with flow_safety.naming_stranded(actor), locked(*queue_ids, *others) as ledger:
        action = BulkAction.objects.select_for_update().get(pk=action.pk)
        if not chunk.delete()[0]:
            return None
        here = [pk for pk, queue_id in selection.values_list("id", "queue_id") if queue_id in ledger.queues]
        items = ledger.load(Item.objects.filter(id__among=here), *kind.payloads)
        items.sort(key=lambda item: item.pk, reverse=not kind.oldest_first)
        step = Step(actor, ledger, items, parameters, action)
        step.skipped |= dict.fromkeys(seen.keys() - set(here), MOVED_ON)
        _apply(kind, step, seen, rights)
        action.done += len(step.items)
        action.skipped = tallied(action.skipped, step.skipped.values())
        keys = [item.key for item in items if item.pk in step.skipped]
        action.skipped_keys = [*action.skipped_keys, *keys][:LISTED_KEYS]
        if not action.chunks.exists():
            action.status, action.ended_at = BulkStatus.DONE, timezone.now()
        action.save()
    return None


def _apply(kind: BulkKind, step: Step, seen: dict[int, tuple[int, str]], rights: Rights) -> None:
    for item in step.items:
        attempt, state = seen[item.pk]
        as_seen = item.attempt == attempt and (item.state == state or {item.state, state} <= set(UNSTARTED))
        if reason := rights.refusal(kind, item.queue_id, item.state) if as_seen else MOVED_ON:
            step.skipped[item.pk] = reason
    step.items = [item for item in step.items if item.pk not in step.skipped]
    if step.items:
        kind.apply(step)
