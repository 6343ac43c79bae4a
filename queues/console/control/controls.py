"""Queue Control's forms as HTML. They cost far more to draw than the counts, and seldom change."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from django.template.loader import render_to_string

from queues.console.control.forms import POLICY_FORMS, PromoteForm
from queues.models import Queue
from queues.reports.policies import LimitsShape, Policy

PARTS = ("lifecycle", "limits", "policies")
# All that the forms are told about their queue.
COLUMNS = (
    *("id", "code", "paused_at", "breaker_opened_at", "dlq_max_age_ms", "dlq_max_entries"),
    *(column for policy in Policy for column in policy.value),
)


def draw_controls(context: Mapping[str, Any], limits: LimitsShape) -> Mapping[str, str]:
    """`context` is the page's `queue_context`."""
    values = dict(context)
    queue = values.pop("queue")
    stored = tuple(getattr(queue, column) for column in COLUMNS)
    # A rate limit runs out without a change to what is stored.
    return _drawn(stored, is_rate_limited=limits.rate_limit.limit is not None, **values)


@lru_cache(maxsize=256)
def _drawn(stored: tuple[Any, ...], **values: Any) -> Mapping[str, str]:
    """Draws from its arguments alone, so that what is remembered is never stale, nor another user's."""
    queue = Queue(**dict(zip(COLUMNS, stored, strict=True)))
    forms = {form.policy.name.lower(): form(queue) for form in POLICY_FORMS.values()}
    context = values | {"queue": queue, "forms": forms, "promote_form": PromoteForm()}
    return {part: render_to_string(f"queue_control/_{part}.html", context) for part in PARTS}
