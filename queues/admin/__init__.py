from queues.admin import catalogue, items, people  # noqa: F401
