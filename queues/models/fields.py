from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import models
from pydantic_core import to_json

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
# Later than any real time, and still safe to show in every zone.
NEVER = datetime(9999, 1, 1, tzinfo=UTC)


def to_micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + timedelta(0, 0, micros)


class InstantField(models.DateTimeField):
    """A time stored as microseconds, so the engine's SQL is the same on both databases."""

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> int | None:
        moment = value if prepared else self.get_prep_value(value)
        return None if moment is None else to_micros(moment)

    def from_db_value(self, value: int | None, *_: Any) -> datetime | None:
        return None if value is None else from_micros(value)


class WordField(models.CharField):
    """One of our own words in a busy index, which PostgreSQL compares by bytes and not by language."""

    def db_parameters(self, connection: Any) -> Any:
        return super().db_parameters(connection) | {
            "collation": "C" if connection.vendor == "postgresql" else None
        }


@models.IntegerField.register_lookup
@models.CharField.register_lookup
@models.ForeignKey.register_lookup
class Among(models.Lookup):
    """`in` for long lists of integers or strings, which travel as one parameter."""

    lookup_name = "among"
    prepare_rhs = False

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s)", [*params, list(self.rhs)]

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} IN (SELECT value FROM json_each(%s))", [*params, to_json(list(self.rhs)).decode()]


# For foreign keys on the busiest tables, where the engine keeps the references whole.
UNCHECKED: dict[str, Any] = {"db_constraint": False, "db_index": False}
