import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def read_or_generate(path: Path) -> str:
    """The secret in this file, which is created with mode 0600 on first use."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_hex(32) + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            # A link appears whole or not at all, and the first of two racing processes wins.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
