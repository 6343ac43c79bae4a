"""The one family of errors. Every interface shows `message` as it stands."""

from typing import Any


class QueueControlError(Exception):
    status = 500
    code = "error"

    def __init__(self, message: str, *, field: str | None = None, **details: Any) -> None:
        """Name the `field` that the message is about, or give `fields={name: message}` for several."""
        super().__init__(message)
        self.message = message
        self.details: dict[str, Any] = details | ({"fields": {field: message}} if field else {})


class Unauthorized(QueueControlError):
    status, code = 401, "unauthorized"


class Forbidden(QueueControlError):
    status, code = 403, "forbidden"


class NotFound(QueueControlError):
    status, code = 404, "not_found"


class StaleVersion(QueueControlError):
    status, code = 409, "stale_version"


class Duplicate(QueueControlError):
    status, code = 409, "duplicate"


class WrongState(QueueControlError):
    status, code = 409, "wrong_state"


class FlowUnsafe(QueueControlError):
    status, code = 409, "flow_unsafe"


class TooLarge(QueueControlError):
    status, code = 413, "too_large"


class Invalid(QueueControlError):
    status, code = 422, "invalid"


class KeyMissing(QueueControlError):
    status, code = 503, "key_missing"
