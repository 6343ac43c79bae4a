"""Django's SQLite backend, with writers that take turns.

SQLite makes a blocked writer sleep and try again, so one that commits back to back starves the rest.
"""

import fcntl
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base


class FairLock:
    """Two file locks. Whoever waits holds the gate, so the last writer can't cut back in."""

    def __init__(self, database: str) -> None:
        self.gate = Path(f"{database}-gate").open("ab")  # noqa: SIM115
        self.turn = Path(f"{database}-turn").open("ab")  # noqa: SIM115

    def acquire(self) -> None:
        fcntl.flock(self.gate, fcntl.LOCK_EX)
        try:
            fcntl.flock(self.turn, fcntl.LOCK_EX)
        finally:
            fcntl.flock(self.gate, fcntl.LOCK_UN)

    def release(self) -> None:
        fcntl.flock(self.turn, fcntl.LOCK_UN)

    def close(self) -> None:
        self.gate.close()
        self.turn.close()


class DatabaseWrapper(base.DatabaseWrapper):
    writers: FairLock

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._write_in_turn)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.writers = FairLock(str(self.settings_dict["NAME"]))
        connection = super().get_new_connection(conn_params)
        # SQLite runs inside this process, so this machine's clock is the database's.
        connection.create_function("clock_micros", 0, lambda: time.time_ns() // 1000, deterministic=True)
        return connection

    def _write_in_turn(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if self.connection.in_transaction or not sql.startswith(("BEGIN", "INSERT", "UPDATE", "DELETE")):
            return execute(sql, *args)
        self.writers.acquire()
        try:
            return execute(sql, *args)
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self.connection is not None and not self.connection.in_transaction:
            self.writers.release()

    def _commit(self) -> None:
        try:
            super()._commit()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _close(self) -> None:
        super()._close()  # type: ignore[misc]
        if self.connection is not None:
            self.writers.close()
