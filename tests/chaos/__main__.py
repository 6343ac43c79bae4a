"""`make chaos`. Exits with 1 if a promise is broken, and then keeps the logs."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from tests.chaos import sabotage
from tests.chaos.cluster import SETUPS
from tests.chaos.run import Plan, run

parser = argparse.ArgumentParser(prog="make chaos ARGS=", description=__doc__)
parser.add_argument("--setup", choices=SETUPS, action="append", help="default: embedded and services")
parser.add_argument("--seed", type=int, default=1, help="fixes the order and the lengths of the faults")
parser.add_argument("--items", type=int, default=200_000, help="rows of batches; other items come on top")
parser.add_argument("--faults", type=int, default=208)
parser.add_argument("--seconds", type=float, default=330, help="the time over which both are spread")
parser.add_argument("--tolerance", type=float, default=2, help="seconds from a claim to its request; under 5")
parser.add_argument("--rolling", action="store_true", help="no faults: restart each process cleanly")
parser.add_argument("--without", choices=sabotage.EDITS, help="run a copy of the product that lacks this")
parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes")
options = vars(parser.parse_args())
setups, without, keep = (options.pop(name) for name in ("setup", "without", "keep"))
signal.signal(signal.SIGTERM, signal.default_int_handler)

passed = True
for setup in setups or SETUPS[:2]:
    folder = Path(tempfile.mkdtemp(prefix="queue-control-chaos-"))
    print(f"\n{setup}, seed {options['seed']}, logs in {folder}", flush=True)
    result = run(
        Plan(setup=setup, **options), folder, without and sabotage.copy_without(without, folder / "source")
    )
    for name, figure in result.figures.items():
        print(f"  {name}: {figure}")
    for name, breaches in result.breaches.items():
        print(f"{'BROKEN' if breaches else 'kept':<7}{name}" + (f" ({len(breaches)})" if breaches else ""))
        for breach in breaches[:5]:
            print(f"         {breach}")
    if any(result.breaches.values()):
        passed = False
    elif not keep:
        shutil.rmtree(folder)
sys.exit(not passed)
