from queues.management.items.reviewing import Command

__all__ = ["Command"]
