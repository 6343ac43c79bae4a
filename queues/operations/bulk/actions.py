"""What may be asked of a bulk action. A small one finishes in the call, and upkeep does the rest."""

from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from queues import codec
from queues.access import scope
from queues.access.actor import Actor
from queues.engine import guard
from queues.errors import Forbidden, NotFound, StaleVersion, WrongState
from queues.inputs.base import parse
from queues.inputs.bulk_actions import BulkActionInput, Confirmation
from queues.models import BulkAction, BulkStatus, Item, Queue, Role
from queues.models.bulk_action import ENDED
from queues.operations import flow_safety
from queues.operations.bulk import running, selection
from queues.operations.bulk.kind import BulkKind, all_kinds, find_kind
from queues.reports.item_matches import Matches
from queues.reports.reasons import counted
from queues.upkeep import bulk_actions, duties

IN_REQUEST_SECONDS = 1.0
STILL_SHOWN = timedelta(minutes=5)
PREVIEWED = 50_000


def start_bulk_action(actor: Actor, new: BulkActionInput, uuid: UUID | None = None) -> BulkAction:
    """Select the items. Unless it is `confirmed` already, the action then waits for its confirmation.

    One `uuid` makes one action, however often it is given.
    """
    if started := own_bulk_actions(actor).filter(Q(uuid=uuid)).first():
        return started
    kind = find_kind(new.kind)
    matches = Matches(actor, new.filter) if new.filter else None
    action = BulkAction(uuid=uuid or uuid4(), kind=kind.name, user=actor.user, actor=actor.name)
    action.parameters = new.parameters
    action.confirmed_at = timezone.now() if new.confirmed else None
    with transaction.atomic():
        if new.filter:
            action.stored_filter = codec.encode(new.filter.model_dump(mode="json"), encrypted=True)
        action.save()
        if new.keys is not None:
            selection.select_keys(actor, action, new.keys)
        queue_ids = [queue.pk for queue in matches.queues] if matches else action.queue_ids
        only_refused = not action.total and selection.NO_ROLE in action.left_out
        if only_refused or not selection.Rights(actor).anywhere(kind):
            raise Forbidden(f"“{kind.label}” needs a higher role in the folder of these items.")
        if new.confirmed:
            _check(actor, kind, new.parameters, queue_ids)
    return _get_going(action)


def confirm_bulk_action(actor: Actor, action_id: str | UUID, confirmation: Confirmation) -> BulkAction:
    with transaction.atomic():
        action = BulkAction.objects.select_for_update().get(pk=find_bulk_action(actor, action_id).pk)
        if action.confirmed_at:
            return action
        if action.status != BulkStatus.UNCONFIRMED:
            raise WrongState(f"This action is {action.status}, so it can't be confirmed.")
        if confirmation.total != action.total:
            raise StaleVersion(
                f"This action is for {counted(action.total, 'item')}, not {confirmation.total:,}."
            )
        if confirmation.parameters is not None:
            action.parameters = confirmation.parameters
        _check(actor, find_kind(action.kind), action.parameters, action.queue_ids)
        action.status, action.confirmed_at = BulkStatus.RUNNING, timezone.now()
        action.save()
    return _get_going(action)


def stop_bulk_action(actor: Actor, action_id: str | UUID) -> BulkAction:
    """What has been done stays done."""
    running.end(find_bulk_action(actor, action_id), BulkStatus.STOPPED)
    return find_bulk_action(actor, action_id)


def own_bulk_actions(actor: Actor) -> QuerySet[BulkAction]:
    return BulkAction.objects.filter(user=actor.user)


def watched_bulk_actions(actor: Actor) -> list[tuple[BulkAction, BulkKind]]:
    """Those that are running, and those that have just ended in the background."""
    outlasted = F("confirmed_at") + timedelta(seconds=IN_REQUEST_SECONDS)
    just_ended = Q(status__in=ENDED, ended_at__gt=timezone.now() - STILL_SHOWN) & Q(ended_at__gt=outlasted)
    found = own_bulk_actions(actor).filter(Q(status=BulkStatus.RUNNING) | just_ended).order_by("pk")
    return [(action, find_kind(action.kind)) for action in found]


def preview_dependents(actor: Actor, action: BulkAction) -> flow_safety.Dependents | None:
    """What deleting the rest of the selection would strand. None where there is too much to look at.

    The first look before the confirmation fixes them, as the selection is fixed: no others are deleted.
    """
    if action.shown_dependent_ids is not None:
        return flow_safety.visible(actor, action.shown_dependent_ids)
    in_flows = Item.objects.filter(queue_id__among=action.queue_ids, watched=True).exists()
    if in_flows and action.total > PREVIEWED:
        return None
    selected = [row[0] for chunk in action.chunks.all() for row in chunk.seen] if in_flows else []
    ids = guard.dependents(Item.objects.filter(id__among=selected), guard.Change.CANCEL)
    if action.status == BulkStatus.UNCONFIRMED:
        unseen = BulkAction.objects.filter(
            pk=action.pk, status=action.status, shown_dependent_ids__isnull=True
        )
        unseen.update(shown_dependent_ids=ids)
    return flow_safety.visible(actor, ids)


def find_bulk_action(actor: Actor, action_id: str | UUID) -> BulkAction:
    for action in own_bulk_actions(actor).filter(uuid=scope.as_uuid(str(action_id))):  # type: ignore[misc]
        return action
    raise NotFound("There is no such bulk action. One that was not confirmed expires after an hour.")


def selected_queues(actor: Actor, queue_ids: list[int]) -> list[Queue]:
    return list(scope.queues(actor, Role.VIEWER).filter(id__among=queue_ids).order_by("name"))


def offered_kinds(actor: Actor, matches: Matches) -> list[BulkKind]:
    """The kinds that this actor could apply to some of these items."""
    parts = matches.parts.items()
    places = {(queue.pk, part.state) for part, queues in parts for queue in queues if part.count_in(queue)}
    rights = selection.Rights(actor)
    kinds = sorted(all_kinds().values(), key=lambda kind: (kind.position, kind.name))
    return [kind for kind in kinds if kind.offered and any(not rights.refusal(kind, *p) for p in places)]


def _check(actor: Actor, kind: BulkKind, parameters: dict[str, Any], queue_ids: list[int]) -> None:
    kind.check(actor, parse(kind.parameters, parameters), selected_queues(actor, queue_ids))


def _get_going(action: BulkAction) -> BulkAction:
    action = running.advance(action, IN_REQUEST_SECONDS)
    if action.is_busy:
        duties.start_soon(bulk_actions.advance_bulk_actions)
    return action
