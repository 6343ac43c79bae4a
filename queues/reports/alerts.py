from collections.abc import Iterable
from datetime import datetime
from typing import Literal
from urllib.parse import urlencode
from uuid import UUID

from django.conf import settings
from pydantic import Field

from queues.access import scope
from queues.access.actor import Actor
from queues.errors import NotFound
from queues.inputs.alerts import AlertFilter
from queues.models import Alert, AlertKind, AlertRule, Queue, Role, WebhookFormat
from queues.reports.paging import Page, page_of
from queues.reports.shape import Shape


class AlertRuleShape(Shape):
    kind: AlertKind
    enabled: bool
    threshold: int | None
    for_ms: int
    emails: list[str]
    webhook_url: str | None
    webhook_format: WebhookFormat
    trigger_id: str | None
    version: int

    @classmethod
    def of(cls, rule: AlertRule) -> "AlertRuleShape":
        plain = {name: getattr(rule, name) for name in cls.model_fields}
        return cls.model_validate(plain | {"trigger_id": rule.trigger and rule.trigger.public_id})


class AlertShape(Shape):
    id: int
    kind: AlertKind
    status: Literal["firing", "cleared"]
    message: str = Field(description="What was measured when it fired.")
    queue_id: UUID
    queue: str
    queue_name: str
    fired: datetime | None
    cleared: datetime | None
    url: str | None = Field(description="The queue's page, if QC_PUBLIC_URL is set.")

    @classmethod
    def of(cls, alert: Alert) -> "AlertShape":
        queue, site = alert.queue, settings.QC_PUBLIC_URL
        return cls(
            id=alert.pk,
            kind=AlertKind(alert.kind),
            status="cleared" if alert.cleared_at else "firing",
            message=alert.message,
            queue_id=queue.uuid,
            queue=queue.code,
            queue_name=queue.name,
            fired=alert.fired_at,
            cleared=alert.cleared_at,
            url=f"{site}/queue-control?{urlencode({'queue': queue.code})}" if site else None,
        )


def rules_of(queues: Iterable[Queue]) -> dict[tuple[int, str], AlertRule]:
    """Every kind of every queue, by queue id and kind, stored or not."""
    ids = [queue.pk for queue in queues]
    stored = AlertRule.objects.filter(queue_id__among=ids).select_related("trigger")
    found = {(rule.queue_id, rule.kind): rule for rule in stored}
    places = [(pk, kind) for pk in ids for kind in AlertKind.values]
    return {place: found.get(place) or AlertRule.default(*place) for place in places}


def rule_of(queue: Queue, kind: str) -> AlertRule:
    if kind not in AlertKind.values:
        raise NotFound(f"There is no such kind of alert. The kinds are {', '.join(AlertKind.values)}.")
    return rules_of([queue])[queue.pk, kind]


def list_rules(actor: Actor, id_or_code: str) -> list[AlertRule]:
    """For managers only: a webhook's URL is often its only secret."""
    return list(rules_of([scope.find_queue(actor, id_or_code, Role.MANAGER)]).values())


def list_alerts(actor: Actor, wanted: AlertFilter) -> Page[Alert]:
    alerts = Alert.objects.firing() if wanted.firing else Alert.objects.filter(fired_at__isnull=False)
    if wanted.queue:
        alerts = alerts.filter(queue=scope.find_queue(actor, wanted.queue, Role.VIEWER))
    else:
        alerts = alerts.filter(queue__in=scope.queues(actor, Role.VIEWER))
    return page_of(alerts.select_related("queue").prefetch_related("unsent_emails"), wanted)
