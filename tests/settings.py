"""The product's settings in a throwaway folder, untouched by the developer's own configuration."""

import contextlib
import os
import tempfile

from config.keyfile import read_or_generate

FOLDER = tempfile.TemporaryDirectory(prefix="queue-control-tests-", ignore_cleanup_errors=True)

for name in list(os.environ):
    if name.startswith(("QC_", "CELERY_", "DATABASE_URL", "REDIS_URL")):
        del os.environ[name]
os.environ["QC_DATA_DIR"] = FOLDER.name
if os.environ.get("TEST_DATABASE") == "postgres":
    # tests.harness.database fills in the port once the server runs.
    os.environ["DATABASE_URL"] = "postgres://postgres@127.0.0.1:1/postgres"

with contextlib.chdir(FOLDER.name):  # No .env here.
    from config.settings import *  # noqa: F403
    from config.settings import DATABASES, QC_DATA_DIR, QC_ENCRYPTION_KEY_FILE

if os.environ.pop("DATABASE_URL", None) is None:
    DATABASES["default"]["TEST"] = {"NAME": str(QC_DATA_DIR / "test.db")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

read_or_generate(QC_ENCRYPTION_KEY_FILE)
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
CELERY_BROKER_URL = "memory://localhost"
CELERY_BROKER_TRANSPORT = "memory"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
