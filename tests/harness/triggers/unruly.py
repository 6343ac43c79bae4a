"""Triggers that misbehave."""

import ctypes
import os
import sys
import time
from pathlib import Path

from queues.triggers import command, trigger

WRITE_PID_AND_SLEEP = """
import json, os, sys, time
open(json.load(sys.stdin)["path"], "w").write(str(os.getpid()))
time.sleep(600)
"""


@trigger("crash")
def crash(run):
    os._exit(1)


@trigger("nap")
def nap(run):
    time.sleep(run.content["seconds"])


@trigger("never-return", timeout=1)
def never_return(run):
    Path(run.content["path"]).write_text(str(os.getpid()))
    time.sleep(600)


@trigger("hog-the-interpreter")
def hog_the_interpreter(run):
    """Sleeps in C without letting any other thread of its process run."""
    ctypes.PyDLL(None).sleep(run.content["seconds"])


command("never-exit", [sys.executable, "-c", WRITE_PID_AND_SLEEP], timeout=3)
command("outlast-the-worker", [sys.executable, "-c", WRITE_PID_AND_SLEEP])
