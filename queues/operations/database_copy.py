"""From a SQLite file to an empty PostgreSQL database, row for row. The caller holds the transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.db.utils import ConnectionHandler

from queues.engine import sql
from queues.errors import WrongState

SOURCE = "backup"
ROWS = 200


def copy_into_postgres(path: Path) -> int:
    target = connections["default"]
    models = [m for m in apps.get_models(include_auto_created=True) if m._meta.managed and not m._meta.proxy]
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    with _opened(path) as source:
        if _migrations(source) != _migrations(target):
            raise WrongState(
                "The backup comes from another version. Make it with the version that restores it."
            )
        # Migrating adds permissions and content types, and the backup has its own.
        target.check_constraints()
        target.ops.execute_sql_flush(target.ops.sql_flush(no_style(), [m._meta.db_table for m in models]))
        for model in models:
            _copy(model)
        target.check_constraints()
        _continue_ids(source, {model._meta.db_table: model for model in models})
        return sum(_compare(model) for model in models)


@contextmanager
def _opened(path: Path) -> Iterator[BaseDatabaseWrapper]:
    source = ConnectionHandler({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}})["default"]
    source.alias = SOURCE
    connections[SOURCE] = source
    try:
        yield source
    finally:
        source.close()
        del connections[SOURCE]


def _migrations(database: BaseDatabaseWrapper) -> set[tuple[str, str]]:
    return set(MigrationRecorder(database).applied_migrations())


def _pages(model: type[Model]) -> Iterator[list[tuple[Any, ...]]]:
    """The source's rows, each with its primary key in front."""
    rows = _values(model, SOURCE).order_by("pk")
    page = list(rows[:ROWS])
    while page:
        yield page
        page = list(rows.filter(pk__gt=page[-1][0])[:ROWS])


def _values(model: type[Model], alias: str) -> Any:
    return model._base_manager.using(alias).values_list(
        "pk", *(f.attname for f in model._meta.concrete_fields)
    )


def _copy(model: type[Model]) -> None:
    fields, target = model._meta.concrete_fields, connections["default"]
    for page in _pages(model):
        rows = [
            [
                v if type(v) is bytes else f.get_db_prep_save(v, target)
                for f, v in zip(fields, row[1:], strict=True)
            ]
            for row in page
        ]
        sql.insert(model, [str(field.column) for field in fields], rows)


def _continue_ids(source: BaseDatabaseWrapper, models: dict[str, type[Model]]) -> None:
    """Past every id ever given: the journal and archives still name items that are gone."""
    with source.cursor() as cursor:
        cursor.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0")
        for table, last in cursor.fetchall():
            if model := models.get(table):
                sql.run(
                    "SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, model._meta.pk.column, last]
                )


def _compare(model: type[Model]) -> int:
    count, same = 0, True
    for page in _pages(model):
        copied = _values(model, "default").filter(pk__in=[row[0] for row in page])
        same &= {row[0]: row for row in copied} == {row[0]: row for row in page}
        count += len(page)
    if not same or count != model._base_manager.count():
        raise WrongState(f"The copy of {model._meta.db_table} differs from the backup. Nothing was restored.")
    return count
