"""A trigger that is a program: content on stdin, result on stdout."""

import asyncio
import os
import signal
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

from pydantic_core import to_json

from queues.limits import ERROR_BYTES, KIB, RESULT_BYTES
from queues.triggers.function import DEFAULT_TIMEOUT
from queues.triggers.outcome import Ending, Outcome, completed_output, failed
from queues.triggers.run import Run

BUSINESS_EXIT_CODE = 65
INHERITED_VARIABLES = ("PATH", "HOME", "USER", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
# How long output may still arrive from what a command left running behind it.
LINGER_SECONDS = 1


@dataclass(slots=True)
class CommandTrigger:
    name: str
    arguments: list[str]
    timeout: float = DEFAULT_TIMEOUT
    repeatable: bool = True
    description: str = ""
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str | os.PathLike[str] | None = None

    async def execute(self, run: Run) -> Outcome:
        try:
            process = _Process(self, self._environment(run), to_json(run.content) + b"\n")
        except Exception as error:
            return failed(Ending.APPLICATION, f"Could not start {self.arguments[0]}: {error}")
        try:
            await asyncio.wait([process.exited])
            await asyncio.wait([process.drained], timeout=LINGER_SECONDS)
        finally:
            await process.end()
        return _outcome(process.exited.result(), bytes(process.output), bytes(process.errors))

    def _environment(self, run: Run) -> dict[str, str]:
        return {
            **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
            **self.env,
            "QC_ITEM_KEY": run.key,
            "QC_ATTEMPT": str(run.attempt),
            "QC_IDEMPOTENCY_KEY": run.idempotency_key,
            "QC_REFERENCE": run.reference,
            "QC_BATCH_ID": run.batch_id or "",
        }


def _outcome(code: int, output: bytes, errors: bytes) -> Outcome:
    if code == 0:
        return completed_output(output)
    said = (errors.strip() or output.strip()).decode(errors="backslashreplace")
    how = f"Exit code {code}" if code > 0 else f"Ended by signal {-code} ({signal.strsignal(-code)})"
    if code == BUSINESS_EXIT_CODE:
        return failed(Ending.BUSINESS, said or how)
    last_line = said.rpartition("\n")[2]
    return failed(Ending.APPLICATION, f"{how}: {last_line}" if said else how, said)


class _Process:
    """A started command and its pipes.

    The event loop's own subprocesses get sockets for pipes, on which a script's `> /dev/stderr`
    fails, and can be cancelled half-started, which would leave the group running.
    """

    def __init__(self, trigger: CommandTrigger, environment: dict[str, str], content: bytes) -> None:
        self._loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[int] = self._loop.create_future()
        self.drained: asyncio.Future[None] = self._loop.create_future()
        self.output = bytearray()
        self.errors = bytearray()
        self._unsent = memoryview(content)
        self._popen = subprocess.Popen(
            trigger.arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=trigger.cwd,
            start_new_session=True,
        )
        assert self._popen.stdin and self._popen.stdout and self._popen.stderr
        self._stdin, self._stdout, self._stderr = self._popen.stdin, self._popen.stdout, self._popen.stderr
        try:
            threading.Thread(target=self._reap, name="command", daemon=True).start()
        except RuntimeError:
            with self._popen:
                self._kill()
            raise
        os.set_blocking(self._stdin.fileno(), False)
        self._loop.add_writer(self._stdin.fileno(), self._write)
        for pipe in (self._stdout, self._stderr):
            self._loop.add_reader(pipe.fileno(), self._read, pipe)

    async def end(self) -> None:
        """Kill the group and wait for the command, however often the wait is cancelled."""
        self._kill()
        for pipe in (self._stdin, self._stdout, self._stderr):
            self._close(pipe)
        cancellation = None
        while not self.exited.done():
            try:
                await asyncio.wait([self.exited])
            except asyncio.CancelledError as error:
                cancellation = error
        if cancellation:
            raise cancellation

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal.SIGKILL)

    def _reap(self) -> None:
        self._loop.call_soon_threadsafe(self.exited.set_result, self._popen.wait())

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:  # A command needn't read its input.
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._close(self._stdin)

    def _read(self, pipe: IO[bytes]) -> None:
        chunk = os.read(pipe.fileno(), 64 * KIB)
        if not chunk:
            self._close(pipe)
            if self._stdout.closed and self._stderr.closed:
                self.drained.set_result(None)
        elif pipe is self._stdout:
            if len(self.output) <= RESULT_BYTES:
                self.output += chunk
        else:
            # The cause of a failure is at the end of a log.
            self.errors += chunk
            if len(self.errors) > ERROR_BYTES:
                self.errors[: KIB - ERROR_BYTES] = "[cut] …".encode()

    def _close(self, pipe: IO[bytes]) -> None:
        if not pipe.closed:
            remove = self._loop.remove_writer if pipe is self._stdin else self._loop.remove_reader
            remove(pipe.fileno())
            pipe.close()
