import glob
import os
import shutil

import pytest


def find_program(name, *, package):
    """The program's path. Without it the test is skipped, or fails if TEST_REQUIRE_PROGRAMS is set."""
    # Debian keeps PostgreSQL's server programs off the PATH.
    folders = [os.environ["PATH"], *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]  # noqa: PTH207
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    reason = f"{name} is missing: install the package {package}"
    if os.environ.get("TEST_REQUIRE_PROGRAMS"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
