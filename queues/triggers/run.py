"""What a trigger sees of the item that it executes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from queues.limits import KIB
from queues.triggers.outcome import storable

PROGRESS_BYTES = KIB


class BusinessError(Exception):
    """The item itself is wrong. It goes to review and is never retried automatically."""


@dataclass(slots=True)
class Child:
    key: str
    reference: str
    state: str
    result: Any

    def __getitem__(self, name: str) -> Any:
        if name not in self.__match_args__:
            raise KeyError(name)
        return getattr(self, name)


@dataclass(slots=True, kw_only=True)
class Run:
    content: dict[str, Any] = field(default_factory=dict)
    key: str = ""
    attempt: int = 1
    idempotency_key: str = ""
    reference: str = ""
    batch_id: str | None = None
    children: list[Child] = field(default_factory=list)
    on_progress: Callable[[str], None] | None = None

    def progress(self, message: object) -> None:
        """Show `message` on the item's page while it runs."""
        if self.on_progress is not None:
            self.on_progress(storable(str(message), PROGRESS_BYTES))
