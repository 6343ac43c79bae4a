"""A folder's files as last seen. Events say where to look, and the difference says what happened."""

import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from queues.inputs.indexing import Action, FileChange


class Signature(NamedTuple):
    """A rename keeps all of these. A new file that reuses an inode doesn't."""

    device: int
    inode: int
    size: int
    modified_ns: int


class Tree:
    def __init__(self, root: Path, wanted: Callable[[Path], bool]) -> None:
        self.root, self.wanted = root, wanted
        self.files: dict[Path, Signature] = {}
        self.children: defaultdict[Path, set[Path]] = defaultdict(set)

    def changes(self, touched: Iterable[Path], written: Iterable[Path] = ()) -> list[FileChange]:
        """What differs at or under these paths. A `written` file has changed, whatever its times say."""
        before: dict[Path, Signature] = {}
        after: dict[Path, Signature] = {}
        paths = set(touched)
        for path in paths:
            if paths.isdisjoint(path.parents):
                before |= self._forget(path)
                after |= self._scan(path)
        for path, signature in after.items():
            self._remember(path, signature)
        arrivals = {signature: path for path, signature in after.items() if path not in before}
        changes, moved = [], set()
        for path in sorted(before.keys() - after.keys()):
            if destination := arrivals.pop(before[path], None):
                moved.add(destination)
                changes.append(FileChange(str(path), Action.MOVE, str(destination)))
            else:
                changes.append(FileChange(str(path), Action.DELETE))
        changed = {path for path in after if after[path] != before.get(path)} | (after.keys() & written)
        return changes + [FileChange(str(path), Action.INDEX) for path in sorted(changed - moved)]

    def _scan(self, path: Path) -> Iterator[tuple[Path, Signature]]:
        if not self.wanted(path):
            return
        try:
            status = path.lstat()
            inside = list(path.iterdir()) if stat.S_ISDIR(status.st_mode) else []
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return
        if stat.S_ISREG(status.st_mode):
            yield path, Signature(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
        for child in inside:
            yield from self._scan(child)

    def _remember(self, path: Path, signature: Signature) -> None:
        self.files[path] = signature
        while path != self.root and path not in self.children[path.parent]:
            self.children[path.parent].add(path)
            path = path.parent

    def _forget(self, path: Path) -> Iterator[tuple[Path, Signature]]:
        self.children.get(path.parent, set()).discard(path)
        if signature := self.files.pop(path, None):
            yield path, signature
        for child in self.children.pop(path, ()):
            yield from self._forget(child)
