"""The far end of every trigger and webhook. It keeps its own record, on its own clock."""

import asyncio
import itertools
import socket
import threading
import time
from collections import defaultdict
from dataclasses import dataclass

import uvloop
from aiohttp import web

SLOW_SECONDS = 4
HANG_SECONDS = 12
DURATIONS = {"slow": SLOW_SECONDS, "brief": 0.1}
FIRST_ATTEMPTS = {"flaky": 500, "throttled": 429}


@dataclass(slots=True)
class Run:
    """One request of a trigger, or one claim of a performer. A success carries `serial` as its result."""

    serial: int
    plan: str
    attempt: int
    idempotency_key: str
    arrived: float
    answered: float | None = None
    status: int | None = None


@dataclass(slots=True)
class Hook:
    id: str
    body: dict
    arrived: float
    taken: bool = False


class Witness:
    def __init__(self):
        self.runs = defaultdict(list)
        self.hooks = defaultdict(list)
        # "fail" or "hang", while that fault lasts.
        self.trouble = {"triggers": None, "receivers": None}
        self.gate = threading.Event()
        self.at_gate = 0
        self._serials = itertools.count()
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"

    def __enter__(self):
        self._closed = threading.Event()
        self._thread = threading.Thread(target=lambda: uvloop.run(self._serve()), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self._thread.join()

    def see(self, content, attempt, idempotency_key):
        run = Run(next(self._serials), content["plan"], attempt, idempotency_key, time.time())
        self.runs[content["name"]].append(run)
        return run

    async def _serve(self):
        app = web.Application()
        app.add_routes([web.post("/run", self._run), web.post("/hook/{batch}", self._hook)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await _until(self._closed)
        await runner.cleanup()

    async def _run(self, request):
        headers = request.headers
        run = self.see(await request.json(), int(headers["X-Attempt"]), headers["Idempotency-Key"])
        run.status = await self._status_of(run)
        run.answered = time.time()
        return web.json_response({"run": run.serial}, status=run.status, headers={"Retry-After": "1"})

    async def _status_of(self, run):
        if await self._in_trouble("triggers"):
            return 503
        if run.plan == "gated":
            self.at_gate += 1
            await _until(self.gate)
        if run.plan in DURATIONS:
            await asyncio.sleep(DURATIONS[run.plan])
        if run.plan == "bad":
            return 422
        return FIRST_ATTEMPTS.get(run.plan, 200) if run.attempt == 1 else 200

    async def _hook(self, request):
        hook = Hook(request.headers["webhook-id"], await request.json(), time.time())
        earlier = self.hooks[request.match_info["batch"]]
        earlier.append(hook)
        refused = "refuse-first" in request.query and len(earlier) == 1
        hook.taken = not refused and not await self._in_trouble("receivers")
        return web.Response(status=200 if hook.taken else 503)

    async def _in_trouble(self, who):
        if (trouble := self.trouble[who]) == "hang":
            await asyncio.sleep(HANG_SECONDS)
        return trouble is not None


async def _until(event):
    while not event.is_set():
        await asyncio.sleep(0.05)
