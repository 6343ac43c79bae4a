"""What a module of triggers imports. It needs no Django set-up."""

from queues.triggers.registry import command, trigger
from queues.triggers.run import BusinessError, Run

__all__ = ["BusinessError", "Run", "command", "trigger"]
