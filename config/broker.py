"""The embedded broker: kombu's filesystem transport, made safe against crashes.

A message only says "there is work", so one that can't be read or stored is dropped.
"""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from celery.worker import state
from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads

from config.celery import app

# Messages that nobody consumes must not fill the folder, which every poll lists.
MAX_BACKLOG = 256
IDLE_POLL = 1.0
BUSY_POLL = 0.025


class Channel(filesystem.Channel):
    # Bindings stay in memory. Fanout would need them in files, which a crash can leave half-written.
    supports_fanout = False
    get_table: Any = virtual.Channel.get_table

    @property
    def folder(self) -> Path:
        return Path(self.transport_options["folder"])

    def _messages(self, queue: str) -> list[Path]:
        return self._files(f".{queue}.msg")

    def _files(self, ending: str) -> list[Path]:
        try:
            return sorted(path for path in self.folder.iterdir() if path.name.endswith(ending))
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
        for bell in self._files(f".{queue}.bell"):
            _ring(bell)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._messages(queue):
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()  # Of two consumers, only one can.
                return loads(content)
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
    channels: list[Any]
    # Celery then uses the pool that it uses on Redis. Its other pool deadlocks if an idle process is killed.
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        [queue] = app.amqp.queues.consume_from
        loop.call_soon(Listener(self, queue, loop).poll)


class Listener:
    """Feeds a worker. Senders wake it through a named pipe, its bell, and a slow poll backs that up."""

    def __init__(self, transport: Transport, queue: str, loop: Any) -> None:
        self.transport = transport
        self.loop = loop
        self.bell = transport.channels[0].folder / f"{uuid.uuid4()}.{queue}.bell"
        self.descriptor: int | None = None
        self.next_poll: Any = None

    def poll(self) -> None:
        self._poll_in(IDLE_POLL)
        self._keep_bell()
        if not all(map(self._deliver, self.transport.channels)):
            self._poll_in(BUSY_POLL)

    def _poll_in(self, seconds: float) -> None:
        if self.next_poll:
            self.next_poll.cancel()
        self.next_poll = self.loop.call_later(seconds, self.poll)

    def _deliver(self, channel: Any) -> bool:
        """Take a message for each idle process, and no more. True if none is left."""
        with suppress(Empty):
            for _ in range(channel.qos.prefetch_count - len(state.reserved_requests)):
                channel.drain_events()
        return not any(map(channel._size, channel._active_queues))

    def _keep_bell(self) -> None:
        if self.bell.exists():
            return
        if self.descriptor is not None:
            self.loop.remove(self.descriptor)
            os.close(self.descriptor)
            self.descriptor = None
        with suppress(OSError):  # Without a bell, the poll still finds every message.
            self.bell.parent.mkdir(exist_ok=True)
            os.mkfifo(self.bell)
            # Open for writing too, or the pipe would read as closed between senders.
            self.descriptor = os.open(self.bell, os.O_RDWR | os.O_NONBLOCK)
            self.loop.add_reader(self.descriptor, self._answer, self.descriptor)

    def _answer(self, descriptor: int) -> None:
        with suppress(BlockingIOError):
            os.read(descriptor, 65536)
        self.poll()


def _ring(bell: Path) -> None:
    try:
        with os.fdopen(os.open(bell, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as pipe:
            pipe.write(b".")
    except OSError:
        bell.unlink(missing_ok=True)  # Its worker is gone, or else makes a new one.
