"""Triggers that modules on the server declare."""

import importlib
import inspect
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from queues.errors import Invalid
from queues.triggers.function import DEFAULT_TIMEOUT, FunctionTrigger
from queues.triggers.process import CommandTrigger

Function = TypeVar("Function", bound=Callable[..., Any])


class _Declaration(NamedTuple):
    trigger: FunctionTrigger | CommandTrigger
    namespace: dict[str, Any]
    line: int

    @property
    def place(self) -> str:
        return f"{self.namespace.get('__name__')}, line {self.line}"

    @property
    def is_live(self) -> bool:
        """False for what a module declared before its import failed."""
        module = sys.modules.get(self.namespace.get("__name__", ""))
        return module is not None and vars(module) is self.namespace


_declarations: list[_Declaration] = []


def trigger(
    name: str, *, timeout: float = DEFAULT_TIMEOUT, repeatable: bool = True, description: str = ""
) -> Callable[[Function], Function]:
    """Declare a plain or async function as a trigger. The function itself is left unchanged."""
    _check(name, timeout)

    def declare(function: Function) -> Function:
        if inspect.isasyncgenfunction(function):
            raise Invalid(f"The trigger “{name}” yields. An async trigger must return its result.")
        summary = description or (inspect.getdoc(function) or "").partition("\n")[0]
        _declare(FunctionTrigger(name, function, timeout, repeatable, summary))
        return function

    return declare


def command(
    name: str,
    arguments: Sequence[str | os.PathLike[str]],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    repeatable: bool = True,
    description: str = "",
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
) -> CommandTrigger:
    """Declare a program as a trigger. `env` adds to its minimal environment."""
    _check(name, timeout)
    if isinstance(arguments, str | os.PathLike) or not arguments:
        raise Invalid(f"The command “{name}” needs a list: the program, then each argument. No shell runs.")
    words = [os.fspath(argument) for argument in arguments]
    declared = CommandTrigger(name, words, timeout, repeatable, description, dict(env or {}), cwd)
    _declare(declared)
    return declared


def load(modules: list[str]) -> dict[str, FunctionTrigger | CommandTrigger]:
    """Import `modules` and return every declared trigger by name."""
    for module in modules:
        try:
            importlib.import_module(module)
        except (Exception, SystemExit) as error:
            raise Invalid(
                f"Could not import “{module}”, named in QC_TRIGGER_MODULES: {type(error).__name__}: {error}"
            ) from error
    by_name: dict[str, _Declaration] = {}
    for declaration in _declarations:
        name = declaration.trigger.name
        if declaration.is_live and by_name.setdefault(name, declaration) is not declaration:
            raise Invalid(
                f"The trigger “{name}” is declared twice: in {by_name[name].place} "
                f"and in {declaration.place}."
            )
    return {name: declaration.trigger for name, declaration in by_name.items()}


def _check(name: object, timeout: object) -> None:
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise Invalid('A trigger needs a name, as in @trigger("post-invoice").')
    if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
        raise Invalid(f"The timeout of the trigger “{name}” must be a number of seconds above 0.")


def _declare(declared: FunctionTrigger | CommandTrigger) -> None:
    users_frame = sys._getframe(2)
    _declarations.append(_Declaration(declared, users_frame.f_globals, users_frame.f_lineno))
