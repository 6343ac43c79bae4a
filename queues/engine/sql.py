"""The hot statements, and the only ones with a form for each database.

Values going in and out are as the database stores them, except where a function takes or gives models.
"""

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, TypeVar

import psycopg
from django.db import connections, models
from django.db.models.base import ModelState
from psycopg.pq import Format
from pydantic_core import to_json

from queues.models import Item, Queue

M = TypeVar("M", bound=models.Model)
Row = Sequence[Any]
Write = Callable[[str, Sequence[Any]], object]

ITEM = Item._meta.db_table
QUEUE = Queue._meta.db_table
COPY_FROM = 50
# Up to this many rows, plain updates are quicker than one over arrays.
ONE_BY_ONE = 3
CLOCK = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"
# A frozen process must not keep its locks, so the statement that takes them also limits them.
IDLE_LIMIT = "set_config('idle_in_transaction_session_timeout', '15s', true)"
# A queue's table grows a thousandfold between two ANALYZEs, so a turn's plans must not follow statistics.
PLANS_OFF = (
    "jit",
    "enable_seqscan",
    "enable_bitmapscan",
    "enable_sort",
    "enable_hashjoin",
    "enable_mergejoin",
)
TURN_SETTINGS = ", ".join(
    [
        IDLE_LIMIT,
        "set_config('plan_cache_mode', 'force_generic_plan', true)",
        *(f"set_config('{setting}', 'off', true)" for setting in PLANS_OFF),
    ]
)
CLAIMED = (
    "id, rank, nonce, attempt, revision, group_id, trigger_id, priority, reference, "
    "on_child_failure, stored_content"
)
NEXT_READY = f"""
    SELECT id FROM {ITEM} WHERE queue_id = %s AND lane = %s AND state = 'ready' AND (rank, id) >= (%s, %s)
    ORDER BY rank, id LIMIT %s"""


@cache
def on_postgres() -> bool:
    return connections["default"].vendor == "postgresql"


def run(statement: str, params: Sequence[Any] = (), *, binary: bool = False) -> list[Row]:
    """Prepared on the server, unlike the ORM's statements. `binary` speeds many rows of plain types."""
    database = connections["default"]
    if not on_postgres():
        cursor = database.cursor()
        cursor.execute(statement, params)
        return cursor.fetchall()
    if database.connection is None:
        database.ensure_connection()
    database.connection.prepare_threshold = 2
    with database.wrap_database_errors:
        plain = psycopg.Cursor(database.connection)
    plain.format = Format.BINARY if binary else Format.TEXT
    database._prepare_cursor(plain).execute(statement, params)  # type: ignore[attr-defined]
    return plain.fetchall() if plain.rownumber is not None else []


class Writes:
    """Changes to different rows that need no answer. PostgreSQL gets them in one round trip."""

    def __init__(self) -> None:
        self.statements: list[tuple[str, Sequence[Any]]] = []

    def __call__(self, statement: str, params: Sequence[Any]) -> None:
        self.statements.append((statement, params))

    def send(self) -> None:
        if on_postgres() and len(self.statements) > 1:
            *others, last = (statement for statement, _ in self.statements)
            ahead = ", ".join(f"w{number} AS ({statement})" for number, statement in enumerate(others))
            run(f"WITH {ahead} {last}", [value for _, params in self.statements for value in params])
        else:
            for statement, params in self.statements:
                run(statement, params)


def among(column: str) -> str:
    """A condition whose parameter is `listed(ids)`."""
    return (
        f"{column} = ANY(%s::bigint[])" if on_postgres() else f"{column} IN (SELECT value FROM json_each(%s))"
    )


def listed(ids: Sequence[int]) -> str:
    text = to_json(list(ids)).decode()
    return f"{{{text[1:-1]}}}" if on_postgres() else text


def clock(*, each_row: bool = False) -> str:
    """An expression for the time at which the statement runs, or at which it gives each row."""
    if not on_postgres():
        return "clock_micros()"
    return CLOCK if each_row else f"(SELECT {CLOCK})"


def read_clock() -> int:
    return run(f"SELECT {clock()}")[0][0]


def lock(model: type[M], ids: Sequence[int]) -> list[M]:
    return _models(model, run(_locking(model, IDLE_LIMIT), [listed(ids)]))


def lock_queues(ids: Sequence[int], *, turn: bool) -> tuple[list[Queue], int]:
    """The queues, and the time once all are locked."""
    locking = _locking(Queue, TURN_SETTINGS if turn else IDLE_LIMIT)
    rows = run(f"SELECT *, {clock(each_row=True)} FROM ({locking}) AS locked", [listed(ids)])
    return _models(Queue, [row[:-1] for row in rows]), rows[-1][-1] if rows else read_clock()


def _locking(model: type[models.Model], settings: str) -> str:
    chosen = f"{_reader(model)[0]} WHERE {among('id')}"
    if not on_postgres():
        return f"{chosen} ORDER BY id"  # The transaction already holds the one write lock.
    return f"{chosen} AND (SELECT concat({settings})) IS NOT NULL ORDER BY id FOR NO KEY UPDATE"


def _models(model: type[M], rows: Sequence[Row]) -> list[M]:
    _, names, converters = _reader(model)
    database = connections["default"]
    found = []
    for row in rows:
        values = list(row)
        for position, convert, column in converters:
            if values[position] is not None:
                values[position] = convert(values[position], column, database)
        # As unpickling does it. `from_db` sets each of a queue's 70 fields through its descriptor.
        loaded, state = model.__new__(model), ModelState()
        state.adding, state.db = False, "default"
        vars(loaded).update(zip(names, values, strict=True), _state=state)
        found.append(loaded)
    return found


@cache
def _reader(model: type[models.Model]) -> tuple[str, list[str], list[tuple[int, Callable[..., Any], Any]]]:
    database = connections["default"]
    fields, table = model._meta.concrete_fields, model._meta.db_table
    columns = [field.get_col(table) for field in fields]
    converters = [
        (position, convert, column)
        for position, column in enumerate(columns)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]
    names = [field.attname for field in fields]
    return f"SELECT {_quoted(names)} FROM {table}", names, converters


def claim(queue_id: int, lane: str, start: Sequence[int], count: int, claimant: Row) -> list[Row]:
    """`claimant` is the start time, worker, performer, lease and lease's end. Returns CLAIMED columns."""
    chosen = f"id = ANY(ARRAY({NEXT_READY}))" if on_postgres() else f"id IN ({NEXT_READY})"
    return run(
        f"""UPDATE {ITEM} SET state = 'active', started_at = %s, worker_id = %s, performer_id = %s,
        lease_ms = %s, lease_until = %s WHERE {chosen} RETURNING {CLAIMED}""",
        [*claimant, queue_id, lane, *start, count],
        binary=True,
    )


def complete(ended_at: int, results: Sequence[tuple[int, int, bytes | None]]) -> list[Row]:
    """Complete each (id, attempt, result) whose claim still stands.

    Returns id, watched, queue, group, run_at, started_at and due_at of those.
    """
    if on_postgres():
        ids, attempts, stored = zip(*sorted(results, key=itemgetter(0, 1)), strict=True)
        # A binary search for the row's place in the lists. A join would leave the plan to chance.
        place = "width_bucket(id, %s::bigint[])"
        result = f"(%b::bytea[])[{place}]"
        chosen = f"WHERE {among('id')} AND attempt = (%s::int[])[{place}]"
        id_list = listed(ids)
        params: list[Any] = [
            list(stored) if any(stored) else None,
            id_list,
            id_list,
            listed(attempts),
            id_list,
        ]
    else:
        result = "v.column3"
        values = ", ".join(["(%s, %s, %s)"] * len(results))
        chosen = f"FROM (VALUES {values}) AS v WHERE id = v.column1 AND attempt = v.column2"
        params = [value for row in results for value in row]
    # IS TRUE keeps the planner on the primary key and off the indexes by state.
    return run(
        f"""UPDATE {ITEM} SET state = 'completed', ended_at = %s, stored_result = {result} {chosen}
        AND (state = 'active') IS TRUE
        RETURNING id, watched, queue_id, group_id, run_at, started_at, due_at""",
        [ended_at, *params],
        binary=True,
    )


def next_item_ids(count: int) -> Sequence[int]:
    if on_postgres():
        rows = run(f"SELECT ARRAY(SELECT nextval('{ITEM}_id_seq') FROM generate_series(1, %s::int))", [count])
        return rows[0][0]
    [(last,)] = run("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = %s", [ITEM])
    return range(last + 1, last + 1 + count)


def insert(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[Row], write: Write = run
) -> None:
    if not rows:
        return
    target, values = f"{model._meta.db_table} ({_quoted(columns)})", f"({', '.join(['%s'] * len(columns))})"
    database = connections["default"]
    if len(rows) < COPY_FROM:
        write(
            f"INSERT INTO {target} VALUES {', '.join([values] * len(rows))}", [v for row in rows for v in row]
        )
    elif on_postgres():
        statement = f"COPY {target} FROM STDIN"
        with database.wrap_database_errors, database.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)
    else:
        database.cursor().executemany(f"INSERT INTO {target} VALUES {values}", rows)


def insert_models(objects: Sequence[models.Model]) -> None:
    if objects:
        columns = [field.attname for field in objects[0]._meta.concrete_fields if not field.primary_key]
        insert(type(objects[0]), columns, _stored(objects, columns))


def update_models(objects: Sequence[models.Model], columns: Sequence[str], write: Write = run) -> None:
    """Write these columns, with each object's own values."""
    if objects and columns:
        update(type(objects[0]), columns, _stored(objects, [*columns, "id"]), write)


def update(model: type[models.Model], columns: Sequence[str], rows: Sequence[Row], write: Write) -> None:
    """Each row is the columns' values and then an id."""
    meta, database = model._meta, connections["default"]
    assignments = ", ".join(f'"{name}" = %s' for name in columns)
    by_id = f"UPDATE {meta.db_table} SET {assignments} WHERE id = %s"
    if len(rows) <= ONE_BY_ONE:
        for row in rows:
            write(by_id, row)
    elif on_postgres():
        arrays = ", ".join(f"%s::{_field(model, name).cast_db_type(database)}[]" for name in [*columns, "id"])
        changes = ", ".join(f'"{name}" = v."{name}"' for name in columns)
        write(
            f"UPDATE {meta.db_table} t SET {changes} FROM unnest({arrays}) AS v ({_quoted(columns)}, id) "
            f"WHERE t.id = v.id AND {among('t.id')}",
            [*map(list, zip(*rows, strict=True)), listed([row[-1] for row in rows])],
        )
    else:
        database.cursor().executemany(by_id, rows)


def _stored(objects: Sequence[models.Model], columns: Sequence[str]) -> list[Row]:
    database = connections["default"]
    fields = [_field(type(objects[0]), name) for name in columns]
    return [[_plain(field, getattr(o, field.attname), database) for field in fields] for o in objects]


def _plain(field: Any, value: Any, database: Any) -> Any:
    if value is None or type(value) in (int, str, bool, bytes):
        return value
    if isinstance(value, models.Choices):
        return value.value
    return field.get_db_prep_save(value, database)


@cache
def _field(model: type[models.Model], name: str) -> Any:
    return model._meta.get_field(name)


def _quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{column}"' for column in columns)
