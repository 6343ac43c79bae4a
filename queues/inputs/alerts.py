from typing import Annotated

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import AfterValidator, Field, StrictBool

from queues.inputs.base import STORABLE, Handle, Input, NonNegative, Positive
from queues.inputs.overview import QueuePaging
from queues.models.alert import WebhookFormat


def _address(text: str) -> str:
    try:
        validate_email(text)
    except ValidationError:
        raise ValueError(f"“{text}” is not an email address") from None
    return text


Address = Annotated[str, Field(max_length=254), STORABLE, AfterValidator(_address)]


class AlertRuleInput(Input):
    """What is left out keeps its value, but a rule is turned on unless `enabled` says otherwise."""

    enabled: StrictBool = True
    threshold: NonNegative | None = Field(
        default=None, description="Items, milliseconds or percent, by kind."
    )
    for_ms: NonNegative = Field(
        default=0, description="How long the condition must last before the alert fires."
    )
    emails: list[Address] = Field(default=[], max_length=20)
    webhook_url: Annotated[str, Field(max_length=2000), STORABLE] | None = None
    webhook_format: WebhookFormat = WebhookFormat.PLAIN
    trigger_id: Handle | None = None
    version: Positive | None = Field(default=None, description="If given, it must be the rule's current one.")


class AlertFilter(QueuePaging):
    firing: bool = False
