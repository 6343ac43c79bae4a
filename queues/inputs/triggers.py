import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from queues.access.scope import as_uuid
from queues.inputs.base import (
    STORABLE,
    WHOLE,
    Handle,
    Input,
    JsonObject,
    JsonValue,
    Name,
    Positive,
    Text,
    storable_json,
)
from queues.models.folder import SHARED
from queues.triggers.http import OWN_HEADERS

HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]{1,128}")
HEADER_VALUE = re.compile(r"[\t -~]{1,8192}")
LONGEST_TIMEOUT_MS = 24 * 3_600_000


def _sendable(headers: dict[str, str | None]) -> dict[str, str | None]:
    """No message quotes a value or a malformed name: either may be a secret."""
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name):
            raise ValueError("A header's name has up to 128 letters, digits and hyphens, and no spaces")
        if name.lower() in (*OWN_HEADERS, "host"):
            raise ValueError(f"The header {name} is set for each request, so it can't be given")
        if value is not None and not HEADER_VALUE.fullmatch(value.strip()):
            raise ValueError(f"The header {name} needs a value: one line of up to 8,192 ASCII characters")
    if len({name.lower() for name in headers}) < len(headers):
        raise ValueError("A header is given twice")
    return {name: value and value.strip() for name, value in headers.items()}


def _not_an_id(name: str) -> str:
    if as_uuid(name):
        raise ValueError("A name can't look like an id")
    return name


def _upper(method: Any) -> Any:
    return method.upper() if isinstance(method, str) else method


TriggerName = Annotated[Name, AfterValidator(_not_an_id)]
Url = Annotated[str, Field(min_length=1, max_length=8192), STORABLE, AfterValidator(str.strip)]
MethodName = Literal["POST", "PUT", "PATCH", "DELETE", "GET"]
METHODS = get_args(MethodName)
Method = Annotated[MethodName, BeforeValidator(_upper)]
Headers = Annotated[
    dict[str, str | None], Field(max_length=50), BeforeValidator(storable_json), AfterValidator(_sendable)
]


class TriggerOptions(Input):
    description: Text = ""
    folder: Handle = SHARED
    method: Method = "POST"
    headers: Headers = Field(default_factory=dict, repr=False)
    body: JsonValue = None
    timeout_ms: Annotated[int, Field(ge=1, le=LONGEST_TIMEOUT_MS), WHOLE] = 300_000
    repeatable: bool = True


class TriggerInput(TriggerOptions):
    name: TriggerName
    url: Url


class TriggerChanges(TriggerOptions):
    """Only the fields that are given change. In `headers`, null keeps the stored value of that name."""

    version: Positive | None = None
    name: TriggerName = ""
    url: Url = ""


class Sample(Input):
    content: JsonObject = Field(default_factory=dict)
