"""A trigger that is a Python function."""

import asyncio
import inspect
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CoroutineType, GeneratorType
from typing import Any

from queues.triggers.outcome import Ending, Outcome, completed, failed
from queues.triggers.run import BusinessError, Run

DEFAULT_TIMEOUT = 300


@dataclass(slots=True)
class FunctionTrigger:
    name: str
    function: Callable[[Run], Any]
    timeout: float = DEFAULT_TIMEOUT
    repeatable: bool = True
    description: str = ""
    is_async: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_async = inspect.iscoroutinefunction(self.function)

    def call(self, run: Run) -> Outcome:
        """Run on this thread, which must have no running event loop. Never raises."""
        try:
            value = self.function(run)
            # Neither has done its work yet. A plain decorator around `async def` gives the first.
            if type(value) is CoroutineType:
                value = asyncio.run(value)
            elif type(value) is GeneratorType:
                value = list(value)
            return completed(value)
        except BaseException as error:
            return _failure(error)

    async def execute(self, run: Run) -> Outcome:
        if not self.is_async:
            return await asyncio.to_thread(self.call, run)
        try:
            return completed(await self.function(run))
        except asyncio.CancelledError as error:
            task = asyncio.current_task()
            if task is None or task.cancelling():
                raise
            # Nobody cancelled the run: the function awaited something that was cancelled.
            return _failure(error)
        except BaseException as error:
            return _failure(error)


def _failure(error: BaseException) -> Outcome:
    kind = type(error).__name__
    try:
        text = str(error)
    except Exception:
        text = ""
    if isinstance(error, BusinessError):
        return failed(Ending.BUSINESS, text or kind)
    users_frames = error.__traceback__ and error.__traceback__.tb_next
    lines = traceback.format_exception(type(error), error, users_frames)
    return failed(Ending.APPLICATION, f"{kind}: {text}" if text else kind, "".join(lines))
