"""Setting a queue's alert rules."""

from typing import Any

from django.conf import settings

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import locked
from queues.engine.add import open_queue
from queues.errors import Invalid, StaleVersion
from queues.inputs.alerts import AlertRuleInput
from queues.models import AlertKind, AlertRule, Queue, Role
from queues.models.alert import DEFAULTS
from queues.operations import journal
from queues.operations.alert_actions import RUNS_QUEUE
from queues.outbound.addresses import check_url, parse_url
from queues.reports.alerts import AlertRuleShape, rule_of


def set_alert_rule(actor: Actor, id_or_code: str, kind: str, given: AlertRuleInput) -> AlertRule:
    queue = scope.find_queue(actor, id_or_code, Role.MANAGER)
    values = _checked(actor, queue, rule_of(queue, kind), given)
    with locked(queue) as ledger:
        rule = rule_of(open_queue(ledger, queue), kind)
        if given.version not in (None, rule.version):
            raise StaleVersion("Someone else has changed this rule.", version=rule.version)
        before = _described(rule)
        for name, value in values.items():
            setattr(rule, name, value)
        rule.version += 1
        rule.save()
        changes = journal.changes(before, _described(rule))
        journal.record(actor, "alert_rule.changed", rule, queue=queue, **changes)
    return rule


def _checked(actor: Actor, queue: Queue, rule: AlertRule, given: AlertRuleInput) -> dict[str, Any]:
    values = given.model_dump(exclude_unset=True, exclude={"version", "trigger_id"})
    if "threshold" in values:
        _check_threshold(rule.kind, given.threshold)
    if "emails" in values:
        values["emails"] = list(dict.fromkeys(given.emails))
        if set(given.emails) - set(rule.emails) and not settings.QC_EMAIL_URL:
            raise Invalid("This server can't send email until QC_EMAIL_URL is set.", field="emails")
    if given.webhook_url and given.webhook_url != rule.webhook_url:
        try:
            check_url(given.webhook_url, settings.QC_ALLOWED_NETWORKS)
        except Invalid as error:
            raise Invalid(error.message, field="webhook_url") from None
    current = rule.trigger and rule.trigger.public_id
    if "trigger_id" in given.model_fields_set and given.trigger_id != current:
        if given.trigger_id and queue.name.startswith(RUNS_QUEUE):
            raise Invalid(
                "This queue runs the triggers of alerts, so its own can't start one.", field="trigger_id"
            )
        values["trigger"] = given.trigger_id and scope.usable_trigger(
            actor, given.trigger_id, queue.folder_id
        )
    return values | {"enabled": given.enabled}


def _check_threshold(kind: str, threshold: int | None) -> None:
    if "threshold" not in DEFAULTS[kind]:
        if threshold is not None:
            raise Invalid("This kind of alert has no threshold.", field="threshold")
    elif threshold is None:
        raise Invalid("This kind of alert needs a threshold.", field="threshold")
    elif kind == AlertKind.FAILURE_RATE and threshold > 99:
        raise Invalid("A failure rate's threshold is 0 to 99 percent.", field="threshold")


def _described(rule: AlertRule) -> dict[str, Any]:
    """For the journal, which viewers read."""
    shape = AlertRuleShape.of(rule)
    host = shape.webhook_url and parse_url(shape.webhook_url).host
    return shape.model_dump(mode="json", exclude={"version", "webhook_url"}) | {"webhookHost": host}
