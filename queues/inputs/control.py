from typing import Annotated, Any

from pydantic import Field, StrictBool, model_validator
from pydantic.alias_generators import to_snake

from queues.inputs.base import STORABLE, Handle, Input, NonNegative, Positive
from queues.inputs.items import DedupKey

DLQ_RETENTION = ("max_age", "max_entries")


class PauseInput(Input):
    reason: Annotated[str, Field(max_length=500), STORABLE] | None = None


class PromoteInput(Input):
    count: Positive | None = None


class RateLimitInput(Input):
    limit: Positive
    duration: Positive
    ttl: Positive | None = None


class ConcurrencyInput(Input):
    concurrency: Positive


class StallConfigInput(Input):
    enabled: StrictBool
    stall_interval: NonNegative
    max_stalls: NonNegative
    grace_period: NonNegative


class DlqConfigInput(Input):
    auto_retry: StrictBool
    auto_retry_interval: NonNegative
    max_auto_retries: NonNegative

    @model_validator(mode="before")
    @classmethod
    def _without_retention(cls, data: Any) -> Any:
        if isinstance(data, dict) and any(to_snake(name) in DLQ_RETENTION for name in data):
            raise ValueError("Max age and Max entries are read-only here. An admin sets them in Django admin")
        return data


class TrimInput(Input):
    keep: NonNegative
    # The newest event that the caller has seen. Later ones are neither removed nor counted as kept.
    through: NonNegative | None = None


class DedupKeyInput(Input):
    key: DedupKey


class ReleaseInput(DedupKeyInput):
    # Release the key only if this item still holds it.
    item_key: Handle | None = None
