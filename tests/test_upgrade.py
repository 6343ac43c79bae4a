"""Data stored by the first release opens, whole, after every later migration."""

import uuid
from datetime import UTC, datetime
from io import StringIO
from itertools import count

import pytest
from django.core.management import call_command
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

FIRST_RELEASE = [("queues", "0001_initial"), ("batches", "0002_initial")]
OUR_APPS = {"queues", "batches"}
VALUES = {
    models.BooleanField: lambda number: True,
    models.IntegerField: lambda number: number,
    models.FloatField: lambda number: number / 4,
    models.CharField: lambda number: f"é{number}",
    models.TextField: lambda number: f"é\n{number}",
    models.UUIDField: lambda number: uuid.UUID(int=number),
    models.DateTimeField: lambda number: datetime(2030, 1, 2, 3, 4, 5, number, UTC),
    models.JSONField: lambda number: {"é": [number]},
    models.BinaryField: lambda number: b'{"number":%d}' % number,
}


def migrate(targets=None):
    executor = MigrationExecutor(connection)
    executor.migrate(targets := targets or executor.loader.graph.leaf_nodes())
    return executor.loader.project_state(targets).apps


def fill(tables):
    """One row in each table, with a value of its own in every column, and every reference to that row."""
    numbers = count(1)

    def value(field):
        if field.is_relation:
            return value(field.target_field)
        if field.choices:
            return field.choices[-1][0]
        make = next(make for kind, make in VALUES.items() if isinstance(field, kind))
        return make(1 if field.primary_key else next(numbers))

    with transaction.atomic():
        for table in tables:
            table.objects.bulk_create([table(**{f.attname: value(f) for f in table._meta.concrete_fields})])


def rows(table, like):
    return list(table.objects.values(*(field.attname for field in like._meta.concrete_fields)))


@pytest.mark.django_db(transaction=True)
def test_every_value_of_the_first_release_survives_the_upgrade():
    try:
        first = migrate(FIRST_RELEASE).get_models(include_auto_created=True)
        tables = [t for t in first if t._meta.app_label in OUR_APPS and not t.__name__.startswith("User_")]
        fill(tables)
        before = {table: rows(table, table) for table in tables}
    finally:
        latest = migrate()
    assert all(before.values())
    assert {table: rows(latest.get_model(table._meta.label), table) for table in tables} == before


@pytest.mark.django_db
def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True, stdout=StringIO())
