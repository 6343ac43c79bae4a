"""All triggers declared in code: the product's own and the users'."""

from queues.triggers import registry
from queues.triggers.function import FunctionTrigger
from queues.triggers.process import CommandTrigger

SHIPPED = "queues.triggers.sample"


def load_all(user_modules: list[str]) -> dict[str, FunctionTrigger | CommandTrigger]:
    return registry.load([SHIPPED, *user_modules])
