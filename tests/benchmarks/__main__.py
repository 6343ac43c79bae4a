"""`make bench`. Nothing else should run on the machine meanwhile."""

import argparse
import os
import platform
import signal

from tests.benchmarks import idle, operations, scale, throughput
from tests.benchmarks.installs import SETUPS

SUITES = {"throughput": throughput, "idle": idle, "scale": scale, "operations": operations}

parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
parser.add_argument("suite", nargs="?", choices=SUITES, default="throughput")
parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of this many")
parser.add_argument("--setup", choices=SETUPS, action="append", help="default: both")
parser.add_argument("--only", default="", help="only the rows whose name holds this text")
parser.add_argument("--items", type=int, default=5_000_000, help="finished items in the scale suite")
parser.add_argument("--size", type=int, default=100_000, help="the larger size in the operations suite")
options = parser.parse_args()
options.setup = options.setup or list(SETUPS)
signal.signal(signal.SIGTERM, signal.default_int_handler)

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
SUITES[options.suite].run(options)
