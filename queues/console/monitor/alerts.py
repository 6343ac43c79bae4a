from decimal import Decimal
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from queues.access import scope
from queues.access.actor import Actor
from queues.access.requests import ConsoleRequest
from queues.console.choices import keep_offering_trigger, offer, queue_choices, trigger_choices
from queues.console.forms import OperationForm, asked
from queues.errors import StaleVersion
from queues.inputs.alerts import AlertFilter, AlertRuleInput
from queues.models import Role
from queues.models.alert import AlertKind, AlertRule, WebhookFormat
from queues.operations.alerts import set_alert_rule
from queues.reports.alerts import list_alerts, rule_of, rules_of
from queues.templatetags.formats import duration, thousands


class Wording(NamedTuple):
    condition: str
    threshold_label: str = ""
    # How many of the stored unit make one of the form's.
    scale: int = 1


WORDING: dict[str, Wording] = {
    AlertKind.READY: Wording("More than {} items are ready", "Ready items above"),
    AlertKind.OLDEST_WAIT: Wording("A ready item has waited more than {}", "Wait above (seconds)", 1000),
    AlertKind.FAILURE_RATE: Wording(
        "More than {}% of the last 15 minutes’ items failed", "Failures above (%)"
    ),
    AlertKind.OVERDUE: Wording("More than {} ready items are past their due date", "Overdue items above"),
    AlertKind.NO_WORKER: Wording("Items are ready and no worker is alive"),
    AlertKind.BREAKER: Wording("The breaker holds the queue"),
}


class RuleForm(OperationForm):
    field_for = {"for_ms": "seconds"}

    version = forms.IntegerField(widget=forms.HiddenInput)
    enabled = forms.BooleanField(label="This alert is on", required=False)
    threshold = forms.IntegerField()
    seconds = forms.DecimalField(
        label="Lasting (seconds)", max_digits=15, decimal_places=3, help_text="0 fires at the next check."
    )
    emails = forms.CharField(
        label="Send an email to", required=False, help_text="Separate addresses by commas."
    )
    webhook_url = forms.CharField(label="Call a webhook", required=False, widget=forms.URLInput)
    webhook_format = forms.ChoiceField(label="Webhook format", choices=WebhookFormat)
    trigger_id = forms.ChoiceField(
        label="Start a trigger",
        required=False,
        help_text="It runs in the folder’s “Alert runs” queue, so a hold on this queue doesn’t stop it.",
    )

    def __init__(self, data: Any, rule: AlertRule, actor: Actor) -> None:
        self.wording = WORDING[rule.kind]
        super().__init__(data, initial=self.stored(rule))
        label = self.wording.threshold_label
        if not label:
            del self.fields["threshold"]
        elif self.wording.scale == 1:
            self.fields["threshold"].label = label
        else:
            self.fields["threshold"] = forms.DecimalField(label=label, max_digits=15, decimal_places=3)
        offer(self, "trigger_id", [("", "None"), *trigger_choices(actor)])
        keep_offering_trigger(self, actor, rule.trigger)

    def stored(self, rule: AlertRule) -> dict[str, Any]:
        return {
            "version": rule.version,
            "enabled": rule.enabled,
            "threshold": Decimal(rule.threshold or 0) / self.wording.scale,
            "seconds": Decimal(rule.for_ms) / 1000,
            "emails": ", ".join(rule.emails),
            "webhook_url": rule.webhook_url or "",
            "webhook_format": rule.webhook_format,
            "trigger_id": rule.trigger.public_id if rule.trigger else "",
        }

    def as_input(self, values: dict[str, Any]) -> AlertRuleInput:
        if "threshold" in values:
            values["threshold"] = int(values["threshold"] * self.wording.scale)
        values["for_ms"] = int(values.pop("seconds") * 1000)
        values["emails"] = values["emails"].replace(",", " ").split()
        return AlertRuleInput.model_validate(
            values | {name: values[name] or None for name in ("webhook_url", "trigger_id")}
        )


@require_safe
def page(request: ConsoleRequest) -> HttpResponse:
    wanted = asked(AlertFilter, request.GET)
    context: dict[str, Any] = {"alerts": list_alerts(request.actor, wanted)}
    if wanted.queue:
        queue = scope.find_queue(request.actor, wanted.queue, Role.VIEWER)
        firing = set(queue.alerts.firing().values_list("kind", flat=True))
        context |= {
            "queue": queue,
            "may_manage": scope.has_role(request.actor, queue, Role.MANAGER),
            "rules": [(rule, _condition(rule), rule.kind in firing) for rule in rules_of([queue]).values()],
        }
    else:
        context["queues"] = queue_choices(request.actor, Role.VIEWER)
    return render(request, "alerts/page.html", context)


@require_http_methods(["GET", "POST"])
def edit(request: ConsoleRequest, kind: str) -> HttpResponse:
    actor = request.actor
    queue = scope.find_queue(actor, request.GET.get("queue", ""), Role.MANAGER)
    rule = rule_of(queue, kind)
    form = RuleForm(request.POST or None, rule, actor)
    back = f"/alerts?{urlencode({'queue': queue.code})}"
    if form.submit(lambda values: set_alert_rule(actor, queue.code, kind, form.as_input(values))):
        messages.success(request, f"Saved the alert “{rule}”.")
        return redirect(back)
    if isinstance(form.refusal, StaleVersion):
        form.show_newer(form.stored(rule_of(queue, kind)))
    context = {"form": form, "queue": queue, "rule": rule, "back": back, "condition": _condition(rule)}
    return render(request, "alerts/edit.html", context, status=form.status)


def _condition(rule: AlertRule) -> str:
    amount = duration(rule.threshold) if rule.kind == AlertKind.OLDEST_WAIT else thousands(rule.threshold)
    lasting = f", for {duration(rule.for_ms)}" if rule.for_ms else ""
    return WORDING[rule.kind].condition.format(amount) + lasting
