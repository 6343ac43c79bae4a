"""A real HTTP server on loopback that records what it is sent.

with RecordingServer() as server:
    server.reply("/invoices", Reply(status=503), Reply(json={"posted": True}, delay=0.1))
    ...  # call server.url("/invoices")
    first, second = server.wait_for(2, "/invoices")
"""

import asyncio
import inspect
import json
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web


@dataclass(kw_only=True)
class Request:
    method: str
    path: str
    target: str  # the path and query as they were sent
    query: Mapping[str, str]
    headers: Mapping[str, str]  # names match in any case
    body: bytes
    time: float  # time.time() on arrival

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(kw_only=True)
class Reply:
    status: int = 200
    json: Any = None
    body: Any = b""  # bytes, text, or an iterator of bytes to stream
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    until: threading.Event | None = None  # answer only once this is set
    drop: bool = False  # close the connection instead of answering, or before the end of a stream


class RecordingServer:
    def __init__(self, host="127.0.0.1"):
        self.host = host
        self.port = 0
        self.requests: list[Request] = []
        self.in_flight = 0
        self.peak_concurrency = 0
        self.peaks: dict[str, int] = {}  # peak concurrency by path
        self._in_flight_by_path: dict[str, int] = {}
        self._replies = {"*": [Reply(json={"ok": True})]}
        self._arrival = threading.Condition()
        self._listener = None

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="recording-server", daemon=True)
        self._thread.start()
        self.up()
        return self

    def __exit__(self, *_):
        self.down()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def url(self, path="/"):
        return f"http://{self.host}:{self.port}{path}"

    def reply(self, path, *replies, **fields):
        """Answer `path` ("*": any other) with each reply in turn, and from then on with the last.

        A reply is a Reply, or a plain or async function from a Request to one. Keywords make one Reply.
        """
        self._replies[path] = list(replies) or [Reply(**fields)]

    def received(self, path=None):
        return [request for request in self.requests if path in (None, request.path)]

    def wait_for(self, count, path=None, timeout=30):
        """Return the requests, once at least `count` have arrived."""
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.received(path)) >= count, timeout)
        assert arrived, f"Expected {count} requests, got {len(self.received(path))}"
        return self.received(path)

    def up(self):
        """Listen, on the same port as before."""
        asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    def down(self):
        """Refuse new connections and break the open ones."""
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()

    async def _listen(self):
        if self._listener is None:
            self._server = web.Server(self._handle, handler_cancellation=True, access_log=None)
            self._listener = await self._loop.create_server(self._server, self.host, self.port, backlog=2048)
            self.port = self._listener.sockets[0].getsockname()[1]

    async def _stop(self):
        if self._listener is not None:
            self._listener.close()
            self._listener = None
            for connection in self._server.connections:
                if connection.transport:
                    connection.transport.abort()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _handle(self, incoming):
        request = Request(
            time=time.time(),
            method=incoming.method,
            path=incoming.path,
            target=incoming.raw_path,
            query=incoming.query,
            headers=incoming.headers,
            body=await incoming.content.read(),
        )
        self._count(request.path, +1)
        try:
            replies = self._replies.get(request.path, self._replies["*"])
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
            with self._arrival:
                self.requests.append(request)
                self._arrival.notify_all()
            if callable(reply):
                reply = reply(request)
            return await self._answer(incoming, await reply if inspect.isawaitable(reply) else reply)
        finally:
            self._count(request.path, -1)

    def _count(self, path, change):
        self.in_flight += change
        self.peak_concurrency = max(self.peak_concurrency, self.in_flight)
        self._in_flight_by_path[path] = self._in_flight_by_path.get(path, 0) + change
        self.peaks[path] = max(self.peaks.get(path, 0), self._in_flight_by_path[path])

    async def _answer(self, incoming, reply):
        if reply.delay:
            await asyncio.sleep(reply.delay)
        while reply.until is not None and not reply.until.is_set():
            await asyncio.sleep(0.01)
        if reply.json is not None and not reply.drop:
            return web.json_response(reply.json, status=reply.status, headers=reply.headers)
        if isinstance(reply.body, bytes | str):
            if reply.drop:
                incoming.transport.abort()
            return web.Response(body=reply.body, status=reply.status, headers=reply.headers)
        response = web.StreamResponse(status=reply.status, headers=reply.headers)
        await response.prepare(incoming)
        for chunk in reply.body:
            await response.write(chunk)
            await asyncio.sleep(0)
        if reply.drop:
            incoming.transport.abort()
        return response
