import asyncio
import sys

import pytest

from queues.triggers import BusinessError, Run
from queues.triggers.function import FunctionTrigger
from queues.triggers.outcome import Ending
from queues.triggers.run import Child


def execute(function, **run):
    return asyncio.run(FunctionTrigger("test", function).execute(Run(**run)))


def test_a_function_reads_its_run_and_reports_progress():
    def total(run):
        run.progress("half\0way")
        return run.content["base"] + run.children[0].result + run.children[0]["result"]

    messages = []
    children = [Child("k", "r", "completed", 2)]
    assert execute(total, content={"base": 1}, children=children, on_progress=messages.append).result == b"5"
    assert messages == ["half\\u0000way"]


class Unprintable(Exception):
    def __str__(self):
        sys.missing_attribute()


@pytest.mark.parametrize(
    ("error", "ending", "message"),
    [
        (BusinessError("No amount"), Ending.BUSINESS, "No amount"),
        (KeyError("Amount"), Ending.APPLICATION, "KeyError: 'Amount'"),
        (SystemExit(3), Ending.APPLICATION, "SystemExit: 3"),
        (asyncio.CancelledError(), Ending.APPLICATION, "CancelledError"),
        (Unprintable(), Ending.APPLICATION, "Unprintable"),
    ],
)
def test_whatever_a_function_raises_becomes_a_failure(error, ending, message):
    def plain(run):
        raise error

    async def asynchronous(run):
        raise error

    for function in (plain, asynchronous):
        outcome = execute(function)
        assert (outcome.ending, outcome.message) == (ending, message)
        assert (f"in {function.__name__}" in outcome.traceback) == (ending is Ending.APPLICATION)


def test_work_returned_undone_is_done():
    async def hidden(run):
        return 1

    def rows(run):
        yield 1
        yield 2

    assert execute(lambda run: hidden(run)).result == b"1"
    assert execute(rows).result == b"[1,2]"


def test_cancelling_a_run_is_not_a_failure_of_the_function():
    async def forever(run):
        await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(FunctionTrigger("test", forever).execute(Run()), 0.01))
