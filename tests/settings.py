import os
import tempfile

os.environ["QC_DATA_DIR"] = tempfile.mkdtemp(prefix="queue-control-tests-")

from config.settings import *  # noqa: F403

DATABASES["default"]["TEST"] = (
    {"NAME": str(QC_DATA_DIR / "test.db")} if "sqlite" in DATABASES["default"]["ENGINE"] else {}
)  # noqa: F405
