"""Forget old idempotency keys, ended sessions and webhooks that are long settled."""

from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from queues.engine import STEP, clock
from queues.models import Delivery, IdempotentRequest
from queues.models.idempotency import REMEMBERED_FOR
from queues.upkeep.duties import chore

# Counted from the end of its retries, which a redelivery moves.
WEBHOOKS_KEPT = timedelta(days=90)


def _old_requests() -> QuerySet[IdempotentRequest]:
    return IdempotentRequest.objects.filter(created_at__lt=timezone.now() - REMEMBERED_FOR)


def _ended_sessions() -> QuerySet[Session]:
    return Session.objects.filter(expire_date__lt=timezone.now())


def _settled_webhooks() -> QuerySet[Delivery]:
    return Delivery.objects.filter(next_try_at=None, retry_until__lt=clock.now() - WEBHOOKS_KEPT)


@chore(needed=lambda: _old_requests().exists(), every=300)
def forget_idempotency_keys() -> bool:
    return delete_some(_old_requests())


@chore(needed=lambda: _ended_sessions().exists(), every=3600)
def forget_sessions() -> bool:
    return delete_some(_ended_sessions())


@chore(needed=lambda: _settled_webhooks().exists(), every=3600)
def forget_webhooks() -> bool:
    return delete_some(_settled_webhooks())


def delete_some(rows: QuerySet) -> bool:
    """One step. Returns whether more may be left."""
    return rows.filter(pk__in=rows.values("pk")[:STEP]).delete()[0] >= STEP
