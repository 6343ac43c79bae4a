"""Every stack loads each module in this folder."""

import time
from pathlib import Path

from queues.triggers import BusinessError, trigger


@trigger("echo")
def echo(run):
    return run.content


@trigger("reject")
def reject(run):
    raise BusinessError("Rejected")


@trigger("wait-for-file")
def wait_for_file(run):
    """Stays active until the file named by the content's `path` exists."""
    while not Path(run.content["path"]).exists():
        time.sleep(0.02)
    return {"attempt": run.attempt}
