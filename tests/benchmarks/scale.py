"""Pages, lists and the engine with a short history, then with a long one, then with a thousand queues too."""

import re
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, datetime
from http.client import HTTPConnection

import httpx
import psycopg

from tests.benchmarks.figures import p95, print_table
from tests.benchmarks.installs import installed, new_queue, time_runs, upload
from tests.harness.stack import CHECKOUT

SMALL, MANY_QUEUES, CONSOLES = 5000, 1000, 200
WARM_UPS, SAMPLES, LONGEST_SECONDS = 3, 20, 2
RUNS = 40_000
BIG = "/queues/big"
# A poll names the part of its page after a "#".
POLL = "/queue-control?queue=big#control"
PAGES = f"""
    / /#overview /queue-control?queue=big {POLL} /queue-control/big/picker#picker /queues /queues/big
    /queues/big/schedule /queues/big/delete /stats /stats?queue=big /stats?queue=big&range=1y /workers /alerts
    /webhooks /journal /archives /triggers /settings
    /items /items#items /items?queue=big /items?state=failed /items?queue=big&state=paused /items?state=active
    /items?batch={{batch}} /items?failureKind=business /items?from={{today}} /items?search={{key}}
    /items?reference=big-77 /items/{{key}} /items/new /review /review?queue=big /review/count
    /batches /batches/new /batches/{{batch}}
    /admin/queues/item/ /admin/queues/item/?state=failed /admin/queues/item/?q=big-77 /admin/queues/queue/
    /admin/batches/batch/
    /api/overview /api/queues /api/queues/big/counts /api/queues/big/why /api/queues/big/events
    /api/queues/big/items /api/queues/big/items?state=failed /api/queues/big/items?batchId={{batch}}
    /api/items /api/items?reference=big-77 /api/items?search={{key}} /api/reviews /api/reviews/causes
    /api/queues/big/stats /api/stats /api/batches /api/journal /api/workers /api/queue/status /metrics
""".split()
# These read items until the page is full or their time is up, and then show how far they have come.
SCANS = ("/items?search=big-77", "/items?search=Vendor:nobody", "/api/items?search=Vendor:nobody")


def run(options):
    times, rates = defaultdict(dict), defaultdict(dict)
    stages = {
        f"{SMALL:,}": (SMALL, 5, _engine_when_small),
        f"{options.items:,}": (options.items, 5, _engine_under_backlog),
        f"and {MANY_QUEUES:,} queues": (options.items, MANY_QUEUES, _engine_across_queues),
    }
    for setup in options.setup:
        with installed(setup) as stack:
            stack.run("setup")
            _grow(stack, SMALL, 5)
            stack.serve()
            console = Console(stack)
            stack.api.post(f"{BIG}/pause")
            for stage, (finished, queues, engine_rates) in stages.items():
                column = f"{setup}, {stage}"
                _grow(stack, finished, queues)
                if queues < MANY_QUEUES:
                    seconds = upload(stack, BIG, finished // 5)
                    rates["File to items, a second"][column] = finished // 5 / seconds
                for path, ms in _page_times(stack, console, options.only):
                    times[f"`{path}`"][column] = ms
                for name, rate in () if options.only else engine_rates(stack, console):
                    rates[name][column] = rate
                print(f"Measured {column}.", file=sys.stderr)
    print_table("Engine", rates)
    print_table("p95, ms", times)


class Console:
    """Signed in. It asks with the standard library's client, which leaves the cores to the server."""

    def __init__(self, stack):
        with httpx.Client(base_url=stack.url, follow_redirects=True, trust_env=False) as browser:
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/login").text)[1]
            form = {"login": "admin", "password": stack.admin_password, "csrfmiddlewaretoken": token}
            assert browser.post("/login", data=form).url.path == "/"
            cookies = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
        self.port, self.headers = stack.port, {"Cookie": cookies, "Authorization": f"Bearer {stack.token}"}

    @contextmanager
    def tab(self):
        """Gives a function that asks for a page, and returns the milliseconds that it took."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)

        def time_ms(address):
            path, _, part = address.partition("#")
            headers = self.headers | ({"HX-Request": "true", "HX-Target": part} if part else {})
            started = time.perf_counter()
            connection.request("GET", path, headers=headers)
            reply = connection.getresponse()
            reply.read()
            assert reply.status == 200, (address, reply.status)
            return (time.perf_counter() - started) * 1000

        yield time_ms
        connection.close()


def _grow(stack, finished, queues):
    command = [sys.executable, "-m", "tests.benchmarks.history", str(finished), str(queues)]
    subprocess.run(command, env=stack.env, cwd=CHECKOUT, check=True)


def _page_times(stack, console, only):
    names = {
        "key": stack.api.get(f"{BIG}/items", state="failed", limit=1)["items"][0]["key"],
        "batch": stack.api.get(f"{BIG}/batches")["items"][0]["id"],
        "today": date.today(),
    }
    with console.tab() as time_ms:
        for path in (path for path in (*PAGES, *SCANS) if only in path):
            address, samples = path.format(**names), []
            for _ in range(0 if path in SCANS else WARM_UPS):
                time_ms(address)
            while len(samples) < 2 or (len(samples) < SAMPLES and sum(samples) < LONGEST_SECONDS * 1000):
                samples.append(time_ms(address))
            yield path, p95(samples)


def _engine_when_small(stack, console):
    upload(stack, BIG, RUNS)
    yield "No-op runs a second", time_runs(stack, BIG, RUNS)


def _engine_under_backlog(stack, console):
    _top_up(stack, 4 * RUNS)
    yield "No-op runs a second", time_runs(stack, BIG, RUNS)
    if stack.postgres:
        with _open_transaction(stack):
            yield "… under a long open transaction", time_runs(stack, BIG, 2 * RUNS)
    _top_up(stack, 10 * RUNS)
    stack.api.post(f"{BIG}/resume")
    with ThreadPoolExecutor(CONSOLES) as consoles:
        polls = [ms for some in consoles.map(_poll, [console] * CONSOLES, range(CONSOLES)) for ms in some]
    stack.api.post(f"{BIG}/pause")
    assert stack.api.get(f"{BIG}/counts")["paused"], "The batch ended before the polls did."
    yield f"Polls of {CONSOLES} consoles at full speed, p95 ms", p95(polls)


def _engine_across_queues(stack, console, queue_count=100, each=400):
    _top_up(stack, RUNS)
    yield "No-op runs a second", time_runs(stack, BIG, RUNS)
    parent = new_queue(stack, "no-op")
    stack.api.post(f"{parent}/pause")
    queues = [new_queue(stack, "no-op", parent=parent.rpartition("/")[2]) for _ in range(queue_count)]
    for queue in queues:
        upload(stack, queue, each)
    stack.api.post(f"{parent}/resume")
    started = time.time()
    for queue in queues:
        while stack.api.get(f"{queue}/counts")["completed"] < each:
            time.sleep(0.05)
    newest = [stack.api.get(f"{queue}/items", limit=1)["items"][0] for queue in queues]
    ended = max(datetime.fromisoformat(item["ended"]).timestamp() for item in newest)
    yield f"… over {queue_count} busy queues", queue_count * each / (ended - started)


def _top_up(stack, backlog):
    if (missing := backlog - stack.api.get(f"{BIG}/counts")["paused"]) > 0:
        upload(stack, BIG, missing)


def _poll(console, number):
    time.sleep(3 * number / CONSOLES)
    times = []
    with console.tab() as time_ms:
        for _ in range(4):
            times.append(time_ms(POLL))
            time.sleep(max(3 - times[-1] / 1000, 0))
    return times


@contextmanager
def _open_transaction(stack):
    with psycopg.connect(stack.env["DATABASE_URL"]) as connection:
        connection.execute("SELECT txid_current()")
        yield
