"""What all inputs share: camelCase names outside, no unknown fields, and the rules for text and numbers."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel, to_snake
from pydantic_core import PydanticCustomError, to_json

from queues import limits
from queues.errors import Invalid, TooLarge

EARLIEST = datetime(1900, 1, 1, tzinfo=UTC)
LATEST = datetime(9000, 1, 1, tzinfo=UTC)
LONGEST_INTEGER = 10**4000


class Input(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise refusal(error.errors()) from None


def refusal(errors: list[Any]) -> Invalid | TooLarge:
    """One error from pydantic's, with each message under its field's snake_case name."""
    places = [".".join(_printable(part) for part in error["loc"]) for error in errors[:10]]
    messages = [error["msg"].removeprefix("Value error, ").rstrip(".") + "." for error in errors[:10]]
    summary = " ".join(
        f"{place}: {text}" if place else text for place, text in zip(places, messages, strict=True)
    )
    kind = TooLarge if any(error["type"] == "too_large" for error in errors) else Invalid
    return kind(
        summary, fields={to_snake(place): text for place, text in zip(places, messages, strict=True) if place}
    )


def too_large(message: str) -> PydanticCustomError:
    """Raise this in a validator for a limit in bytes."""
    return PydanticCustomError("too_large", "{message}", {"message": message})


def storable_text(text: Any) -> Any:
    if isinstance(text, str):
        if "\0" in text:
            raise ValueError("Text can't contain a NUL character")
        if not text.isascii():
            try:
                text.encode()
            except UnicodeEncodeError:
                raise ValueError("Text can't contain a lone surrogate") from None
    return text


def storable_json(value: Any, depth: int = limits.CONTENT_DEPTH) -> Any:
    if isinstance(value, str):
        storable_text(value)
    elif isinstance(value, dict | list):
        if not depth:
            raise ValueError(f"It is nested more than {limits.CONTENT_DEPTH} deep")
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            storable_json(member, depth - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("NaN and Infinity are not JSON")
    elif isinstance(value, int) and abs(value) >= LONGEST_INTEGER:
        raise ValueError("A number has more than 4,000 digits")
    return value


def _within_content_limit(value: Any) -> Any:
    if len(to_json(value)) > limits.CONTENT_BYTES:
        raise too_large(f"It is larger than the limit of {limits.CONTENT_BYTES // limits.MIB} MiB")
    return value


def _not_a(kind: type | tuple[type, ...], wanted: str) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if isinstance(value, kind):
            raise ValueError(f"Input should be {wanted}")
        return value

    return check


def _in_utc(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if not EARLIEST <= moment < LATEST:
        raise ValueError(f"The year must be from {EARLIEST.year} to {LATEST.year - 1}")
    return moment.astimezone(UTC)


def _one_line(text: Any) -> Any:
    if isinstance(text, str) and any(character < " " for character in text.strip()):
        raise ValueError("A name is one line of text")
    return text.strip() if isinstance(text, str) else text


def _printable(part: object) -> str:
    return str(part)[:100].encode(errors="backslashreplace").decode().replace("\0", "\\u0000")


# Put bounds ahead of these, so that they reach the schema: Annotated[int, Field(ge=1, le=10), WHOLE].
STORABLE = BeforeValidator(storable_text)
WHOLE = BeforeValidator(_not_a(bool, "a whole number"))

Text = Annotated[str, Field(max_length=limits.TEXT_CHARS), STORABLE]
# Short enough for a request line.
Search = Annotated[str, Field(max_length=500), STORABLE]
Name = Annotated[str, Field(min_length=1, max_length=128), BeforeValidator(_one_line), STORABLE]
# An id, a code, a name or a path that points at something stored.
Handle = Annotated[str, Field(min_length=1, max_length=255), STORABLE]
Positive = Annotated[int, Field(ge=1, le=limits.SAFE_INTEGER), WHOLE]
NonNegative = Annotated[int, Field(ge=0, le=limits.SAFE_INTEGER), WHOLE]
# A time with no zone is UTC.
Moment = Annotated[
    datetime, BeforeValidator(_not_a((int, float), "a time in ISO 8601")), AfterValidator(_in_utc)
]
JsonValue = Annotated[Any, AfterValidator(storable_json), AfterValidator(_within_content_limit)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(storable_json), AfterValidator(_within_content_limit)]
