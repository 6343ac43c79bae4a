"""Triggers for the benchmarks."""

import asyncio
import time

from queues.triggers import trigger


@trigger("no-op")
def no_op(run):
    pass


@trigger("async-no-op")
async def async_no_op(run):
    pass


@trigger("sleep")
async def sleep(run):
    await asyncio.sleep(run.content["seconds"])


@trigger("clock")
def clock(run):
    return time.time()
