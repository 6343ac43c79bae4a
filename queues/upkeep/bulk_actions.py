from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from queues.models import BulkAction, BulkStatus
from queues.models.bulk_action import BUSY, ENDED
from queues.operations.bulk.running import advance
from queues.upkeep.duties import SHIFT_SECONDS, chore

UNCONFIRMED_LASTS = timedelta(hours=1)
ENDED_LASTS = timedelta(days=7)


def _busy() -> QuerySet[BulkAction]:
    return BulkAction.objects.filter(status__in=BUSY)


def _expired() -> QuerySet[BulkAction]:
    now = timezone.now()
    return BulkAction.objects.filter(
        Q(status=BulkStatus.UNCONFIRMED, created_at__lt=now - UNCONFIRMED_LASTS)
        | Q(status__in=ENDED, created_at__lt=now - ENDED_LASTS)
    )


@chore(needed=lambda: _busy().exists())
def advance_bulk_actions() -> bool:
    actions = list(_busy())
    advanced = [advance(action, SHIFT_SECONDS / len(actions)) for action in actions]
    return any(action.is_busy for action in advanced)


@chore(needed=lambda: _expired().exists(), every=300)
def forget_bulk_actions() -> None:
    _expired().delete()
