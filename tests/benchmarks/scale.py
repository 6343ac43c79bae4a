"""Pages, lists and the engine with a short history, and again with a long one and a thousand queues."""

import re
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import datetime

import httpx
import psycopg

from tests.benchmarks.figures import p95, print_table
from tests.benchmarks.installs import installed, new_queue, time_runs, upload
from tests.harness.stack import CHECKOUT

SMALL = 5000
SAMPLES = 20
CONSOLES = 200
BIG = "/queues/big"
POLL = "/queue-control?queue=big"
PAGES = (
    *("/", "/queue-control?queue=big", "/queues", "/queues/big", "/stats?queue=big", "/workers", "/journal"),
    *(
        "/items",
        "/items?queue=big",
        "/items?state=failed",
        "/items?queue=big&state=waiting",
        "/items?state=active",
    ),
    *("/items?search=big-77", "/items?search={key}", "/items/{key}", "/review", "/review/count"),
    *("/batches", "/batches/{batch}", "/admin/queues/item/", "/admin/queues/queue/"),
    *("/api/queues", "/api/queues/big/counts", "/api/queues/big/items", "/api/queues/big/items?state=failed"),
    *("/api/queues/big/items?batchId={batch}", "/api/queues/big/stats", "/api/items", "/metrics"),
)
SCANS = ("/api/items?search=Vendor:nobody",)


def run(options):
    times, rates = defaultdict(dict), defaultdict(dict)
    for setup in options.setup:
        with installed(setup) as stack:
            stack.serve()
            with _signed_in(stack) as browser:
                for finished, queues, backlog in (
                    (SMALL, 5, 60_000),
                    (options.items, 1000, options.items // 5),
                ):
                    column = f"{setup}, {finished:,}"
                    fill = [sys.executable, "-m", "tests.benchmarks.history", str(finished), str(queues)]
                    subprocess.run(fill, env=stack.env, cwd=CHECKOUT, check=True)
                    for name, rate in _rates(stack, browser, backlog):
                        rates[name][column] = rate
                    for path, ms in _page_times(stack, browser):
                        times[f"`{path}`"][column] = ms
                    stack.api.post(f"{BIG}/resume")
    print_table("Engine", rates)
    print_table("p95, ms", times)


def _rates(stack, browser, backlog):
    stack.api.post(f"{BIG}/pause")
    yield "File to items, a second", backlog / upload(stack, BIG, backlog)
    yield "No-op runs a second", time_runs(stack, BIG, 40_000)
    if backlog < 500_000:
        time_runs(stack, BIG, stack.api.get(f"{BIG}/counts")["paused"])
        return
    with _open_transaction(stack) if stack.postgres else nullcontext():
        yield "… under a long open transaction", time_runs(stack, BIG, 100_000)
    stack.api.post(f"{BIG}/resume")
    with ThreadPoolExecutor(CONSOLES) as consoles:
        polls = consoles.map(lambda number: _poll(browser, number), range(CONSOLES))
        yield (
            f"Polls of {CONSOLES} consoles at full speed, p95 ms",
            p95([ms for some in polls for ms in some]),
        )
    stack.api.post(f"{BIG}/pause")
    yield "No-op runs a second, over 100 busy queues", _across_queues(stack, 100, 400)


def _across_queues(stack, queue_count, each):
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
    return (
        queue_count
        * each
        / (max(datetime.fromisoformat(item["ended"]).timestamp() for item in newest) - started)
    )


def _poll(browser, number):
    time.sleep(3 * number / CONSOLES)
    times = []
    for _ in range(4):
        times.append(_time_ms(browser, POLL, headers={"HX-Request": "true", "HX-Target": "control"}))
        time.sleep(max(3 - times[-1] / 1000, 0))
    return times


def _page_times(stack, browser):
    names = {
        "key": stack.api.get(f"{BIG}/items", state="failed", limit=1)["items"][0]["key"],
        "batch": stack.api.get(f"{BIG}/batches")["items"][0]["id"],
    }
    for path in PAGES + SCANS:
        samples = [
            _time_ms(browser, path.format(**names)) for _ in range(5 if path in SCANS else SAMPLES + 3)
        ]
        yield path, p95(samples[3:])


def _time_ms(browser, path, **options):
    started = time.perf_counter()
    browser.get(path, **options).raise_for_status()
    return (time.perf_counter() - started) * 1000


@contextmanager
def _signed_in(stack):
    headers = {"Authorization": f"Bearer {stack.token}"}
    limits = httpx.Limits(max_connections=CONSOLES)
    options = {
        "base_url": stack.url,
        "headers": headers,
        "limits": limits,
        "timeout": 120,
        "trust_env": False,
    }
    with httpx.Client(follow_redirects=True, **options) as browser:
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/login").text)[1]
        form = {"login": "admin", "password": stack.admin_password, "csrfmiddlewaretoken": token}
        assert browser.post("/login", data=form).url.path == "/"
        yield browser


@contextmanager
def _open_transaction(stack):
    with psycopg.connect(stack.env["DATABASE_URL"]) as connection:
        connection.execute("SELECT txid_current()")
        yield
