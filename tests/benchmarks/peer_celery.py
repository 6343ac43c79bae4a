"""Plain Celery on Redis: two prefork processes, a deep prefetch, no stored results."""

import json
import os
import subprocess
import sys
import time

import redis
import urllib3
from celery import Celery

from tests.benchmarks.installs import invoice_row
from tests.harness import wait_until
from tests.harness.servers import Redis

app = Celery(set_as_current=False)
app.conf.update(task_ignore_result=True, worker_prefetch_multiplier=50)
http = urllib3.PoolManager()


@app.task(name="work")
def work(row, url=None):
    if url:
        http.request("POST", url, body=json.dumps(row)).json()


@app.task(name="mark")
def mark():
    redis.Redis.from_url(os.environ["CELERY_BROKER_URL"]).rpush("marks", time.time())


def measure(count, url=None):
    """Returns the rates of adding and of running."""
    with (
        Redis() as server,
        server.client() as client,
        Celery(broker=server.url(), set_as_current=False) as sender,
    ):
        sender.send_task("mark")
        started = time.perf_counter()
        with sender.producer_or_acquire() as producer:
            for number in range(count):
                sender.send_task("work", [invoice_row(number), url], producer=producer, ignore_result=True)
        adding = count / (time.perf_counter() - started)
        sender.send_task("mark")
        options = "--concurrency=2 --loglevel=ERROR --without-gossip --without-mingle --without-heartbeat"
        command = [sys.executable, "-m", "celery", "--quiet", f"--app={__name__}", "worker", *options.split()]
        environment = {**os.environ, "CELERY_BROKER_URL": server.url()}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=environment, **quiet) as worker:
            try:
                wait_until(lambda: client.llen("marks") == 2, "Celery to finish", timeout=300)
            finally:
                worker.terminate()
        first, last = map(float, client.lrange("marks", 0, 1))
    return adding, count / (last - first)
