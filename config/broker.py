"""The embedded broker: kombu's filesystem transport, made safe against crashes.

A message only says "there is work", so one that can't be read or stored is dropped.
"""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from celery import current_app
from celery.worker import state
from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads

# Messages that nobody consumes must not fill the folder, which every poll lists.
MAX_BACKLOG = 256
# Seconds between polls. Only the start of a run is urgent.
POLL_INTERVALS = {"runs": 0.025, "chores": 0.1, "upkeep": 0.25}


class Channel(filesystem.Channel):
    # Bindings stay in memory. Fanout would need them in files, which a crash can leave half-written.
    supports_fanout = False
    get_table: Any = virtual.Channel.get_table

    @property
    def folder(self) -> Path:
        return Path(self.transport_options["folder"])

    def _messages(self, queue: str) -> list[Path]:
        try:
            return sorted(path for path in self.folder.iterdir() if path.name.endswith(f".{queue}.msg"))
        except FileNotFoundError:
            return []

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        if self._size(queue) < MAX_BACKLOG:
            self.folder.mkdir(exist_ok=True)
            draft = self.folder / f"{time.time_ns()}_{uuid.uuid4()}"
            draft.write_text(dumps(payload))
            draft.rename(f"{draft}.{queue}.msg")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._messages(queue):
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()  # Of two consumers, only one can.
                return loads(content)
        raise Empty

    def deliver_waiting(self) -> None:
        """Take a message for each idle process, and leave the rest to other workers."""
        with suppress(Empty):
            while len(state.reserved_requests) < self.qos.prefetch_count:
                self.drain_events()


class Transport(filesystem.Transport):
    Channel = Channel
    channels: list[Any]
    # Celery then uses the pool that it uses on Redis. Its other pool deadlocks if an idle process is killed.
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        interval = min(POLL_INTERVALS[queue] for queue in current_app.amqp.queues.consume_from)
        loop.call_repeatedly(interval, self._poll)

    def _poll(self) -> None:
        for channel in self.channels:
            channel.deliver_waiting()
