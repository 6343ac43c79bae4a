import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import watchfiles
from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from watchfiles._rust_notify import WatchfilesRustInternalError

from queues.errors import Invalid
from queues.inputs.indexing import FileChange
from queues.watching.tree import Tree

logger = logging.getLogger(__name__)

SCRATCH_FILES = watchfiles.DefaultFilter()


def watch(
    root: Path, submit: Callable[[list[FileChange]], object], *, existing: bool, ready: Callable[[], object]
) -> None:
    """Runs until interrupted. Changes wait in memory while the database is away."""
    tree = Tree(root, lambda path: _wanted(root, path))
    found = tree.changes([root])
    waiting = found if existing else []
    for number, (touched, written) in enumerate(_events(root)):
        if not root.is_dir():
            raise Invalid(f"The folder {root} is gone. No item was added for its files.")
        waiting += tree.changes(touched, written)
        if not number:
            ready()
        try:
            if waiting:
                submit(waiting)
            waiting = []
        except (OperationalError, InterfaceError) as error:
            logger.warning("The database is unreachable, so %s changes wait: %s", len(waiting), error)
            connection.close()


def _events(root: Path) -> Iterator[tuple[set[Path], set[Path]]]:
    """The paths to look at, and those among them that were written. At least every second."""
    while True:
        # Whatever happened while nothing listened.
        missed = {root}
        try:
            for events in watchfiles.watch(
                root,
                watch_filter=None,
                rust_timeout=1000,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                written = {Path(path) for change, path in events if change == watchfiles.Change.modified}
                yield missed | {Path(path) for _, path in events}, written
                missed = set()
        except WatchfilesRustInternalError as error:
            logger.warning("Reading the folder again after an error: %s", error)
        except OSError as error:
            raise Invalid(f"Can't watch {root}: {error}") from None


def _wanted(root: Path, path: Path) -> bool:
    # The product's own files change with every item, which would never end.
    if path.is_relative_to(settings.QC_DATA_DIR) or not path.is_relative_to(root):
        return False
    try:
        str(path).encode()
    except UnicodeEncodeError:
        logger.warning("Skipping %a: its name is not UTF-8.", str(path))
        return False
    return SCRATCH_FILES(watchfiles.Change.added, str(path.relative_to(root)))
