from enum import StrEnum
from typing import NamedTuple

COOLDOWN_MS = 60_000


class Action(StrEnum):
    INDEX = "index"
    DELETE = "delete"
    MOVE = "move"


class FileChange(NamedTuple):
    """The content of an item that stands for a file."""

    file_path: str
    action: Action
    dest_path: str | None = None
