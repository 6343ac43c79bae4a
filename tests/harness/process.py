import signal
import subprocess
from contextlib import suppress

import psutil

from tests.harness.waiting import wait_until


class Process:
    """A long-running command in a process group of its own, with its output in a file."""

    def __init__(self, arguments, *, log_file, **options):
        self.log_file = log_file
        with log_file.open("wb") as output:
            self.popen = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **options,
            )
        self.pid = self.popen.pid

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    @property
    def running(self):
        return self.popen.poll() is None

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log or not self.running, repr(text))
        assert text in self.log, self.log

    def family(self):
        """This process and all its descendants."""
        if not self.running:
            return []
        parent = psutil.Process(self.pid)
        return [parent, *parent.children(recursive=True)]

    def wait(self):
        return self.popen.wait(timeout=60)

    def stop(self):
        """Shut down cleanly, and return the exit status."""
        self.popen.terminate()
        return self.wait()

    def kill(self):
        # Frozen first, so that no member gets to react to the death of another.
        self.freeze()
        self._signal_family(signal.SIGKILL)
        self.wait()

    def freeze(self):
        self._signal_family(signal.SIGSTOP)

    def thaw(self):
        self._signal_family(signal.SIGCONT)

    def _signal_family(self, number):
        for member in self.family():
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
