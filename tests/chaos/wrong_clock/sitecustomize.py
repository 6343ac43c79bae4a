"""Python imports this at its start when the folder is on PYTHONPATH."""

import os
import time

import time_machine

time_machine.travel(time.time() + float(os.environ["TEST_CLOCK_ERROR"])).start()
