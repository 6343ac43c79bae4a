"""The examples in the manual, for tests to run."""

import re
import subprocess
import sys

from tests.harness.stack import CHECKOUT


def examples(page, language):
    text = (CHECKOUT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


def run_python(source, folder, **env):
    """What it prints. It gets no other variables, so nothing of yours can send it elsewhere."""
    done = subprocess.run(
        [sys.executable, "-c", source], cwd=folder, env=env, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
