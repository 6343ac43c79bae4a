from typing import Any, ClassVar

from django import forms

from queues import limits
from queues.access.actor import Actor
from queues.console.forms import OperationForm
from queues.engine.stalls import SHORTEST_INTERVAL_MS
from queues.errors import Invalid
from queues.inputs.base import parse
from queues.inputs.control import ConcurrencyInput, DlqConfigInput, RateLimitInput, StallConfigInput
from queues.models import Queue
from queues.operations import policies as operations
from queues.reports import policies
from queues.reports.policies import Policy


def whole_number(label: str, least: int, **options: Any) -> forms.IntegerField:
    """The browser checks these bounds before it sends; the server's are in `queues.inputs`."""
    attrs = {"min": least, "max": limits.SAFE_INTEGER, "placeholder": options.pop("placeholder", False)}
    return forms.IntegerField(label=label, widget=forms.NumberInput(attrs), **options)


class PromoteForm(OperationForm):
    count = whole_number("Promote first", 1, required=False, placeholder="All")


class TrimForm(OperationForm):
    keep = whole_number("Keep newest", 0)
    through = forms.IntegerField(widget=forms.HiddenInput)


class ClearForm(OperationForm):
    name = forms.CharField(label="Queue name", strip=False, widget=forms.TextInput({"autocomplete": "off"}))
    seen = forms.CharField(widget=forms.HiddenInput)


class PolicyForm(OperationForm):
    slug: ClassVar[str]
    policy: ClassVar[Policy]
    title: ClassVar[str]

    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, queue: Queue, data: Any = None) -> None:
        self.queue = queue
        initial = {**self.stored(), "seen": self.policy.tag(queue)}
        super().__init__(data, initial=initial, auto_id=f"{self.slug}-%s")

    def stored(self) -> dict[str, Any]:
        raise NotImplementedError

    def save(self, actor: Actor, values: dict[str, Any], seen: str) -> Queue:
        raise NotImplementedError


class RateLimitForm(PolicyForm):
    slug, policy, title = "rate-limit", Policy.RATE_LIMIT, "Rate limit"

    limit = whole_number("Limit", 1)
    duration = whole_number("Window (ms)", 1)
    lifetime = forms.ChoiceField(
        choices=[("permanent", "Permanent"), ("expiring", "Expires after")], widget=forms.RadioSelect
    )
    ttl = whole_number("TTL (ms)", 1, required=False)

    def stored(self) -> dict[str, Any]:
        rate = policies.rate_limit(self.queue)
        return {
            "limit": rate.limit,
            "duration": rate.duration,
            "lifetime": "expiring" if rate.ttl else "permanent",
        }

    def save(self, actor: Actor, values: dict[str, Any], seen: str) -> Queue:
        if values.pop("lifetime") == "permanent":
            del values["ttl"]
        elif values["ttl"] is None:
            raise Invalid(
                "A limit that expires needs a TTL.", fields={"ttl": "A limit that expires needs one."}
            )
        return operations.set_rate_limit(actor, self.queue.code, parse(RateLimitInput, values), seen)


class ConcurrencyForm(PolicyForm):
    slug, policy, title = "concurrency", Policy.CONCURRENCY, "Concurrency"

    concurrency = whole_number("Maximum in flight", 1)

    def stored(self) -> dict[str, Any]:
        return dict(policies.concurrency(self.queue))

    def save(self, actor: Actor, values: dict[str, Any], seen: str) -> Queue:
        return operations.set_concurrency(actor, self.queue.code, parse(ConcurrencyInput, values), seen)


class StallForm(PolicyForm):
    slug, policy, title = "stall-config", Policy.STALL_CONFIG, "Stall detection"

    enabled = forms.BooleanField(required=False)
    stall_interval = whole_number(
        "Stall interval (ms)",
        0,
        help_text=f"Under {SHORTEST_INTERVAL_MS:,} acts as {SHORTEST_INTERVAL_MS:,}.",
    )
    max_stalls = whole_number("Max stalls", 0, help_text="0 acts as 1.")
    grace_period = whole_number("Grace period (ms)", 0, help_text="From an attempt’s start.")

    def stored(self) -> dict[str, Any]:
        return dict(policies.stall_config(self.queue))

    def save(self, actor: Actor, values: dict[str, Any], seen: str) -> Queue:
        return operations.set_stall_config(actor, self.queue.code, parse(StallConfigInput, values), seen)


class DlqForm(PolicyForm):
    slug, policy, title = "dlq-config", Policy.DLQ_CONFIG, "DLQ policy"

    auto_retry = forms.BooleanField(
        label="DLQ auto-retry",
        required=False,
        help_text="Can be turned off here, never on. It is separate from the queue’s own retries.",
    )
    auto_retry_interval = whole_number("Retry interval (ms)", 0)
    max_auto_retries = whole_number("Max auto-retries", 0)

    def __init__(self, queue: Queue, data: Any = None) -> None:
        super().__init__(queue, data)
        # On the widget, not the field: Django would ignore a forged value, where this one is refused.
        self.fields["auto_retry"].widget.attrs["disabled"] = not (
            queue.dlq_auto_retry or self["auto_retry"].data
        )

    def stored(self) -> dict[str, Any]:
        return dict(policies.dlq_config(self.queue))

    def save(self, actor: Actor, values: dict[str, Any], seen: str) -> Queue:
        unasked = {
            name: self.data[name] for name in self.data if name not in (*self.fields, "csrfmiddlewaretoken")
        }
        return operations.set_dlq_config(
            actor, self.queue.code, parse(DlqConfigInput, values | unasked), seen
        )


POLICY_FORMS = {form.slug: form for form in (RateLimitForm, ConcurrencyForm, StallForm, DlqForm)}
