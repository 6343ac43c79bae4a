"""The `queue-control` command."""

import os
import sys
import tempfile
from contextlib import ExitStack
from importlib.metadata import PackageNotFoundError, version

import django
from django.core import management
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

from queues.errors import QueueControlError

OUR_APPS = {"queues", "batches", "config.processes"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    try:
        _run(sys.argv[1:])
    except (QueueControlError, ImproperlyConfigured) as error:
        sys.exit(f"Error: {error}")
    except OperationalError as error:
        sys.exit(f"Error: Can't use the database: {' '.join(str(error).split())}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    if arguments == ["--version"]:
        print(_version())
        return
    with ExitStack() as stack:
        wants_overview = arguments in ([], ["-h"], ["--help"], ["help"])
        if wants_overview or arguments[1:] == ["--help"]:
            # Asking for help shouldn't leave a data folder behind.
            os.environ["QC_DATA_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        django.setup()
        if wants_overview:
            print(_overview())
        else:
            management.execute_from_command_line(["queue-control", *arguments])


def _version() -> str:
    try:
        return f"queue-control {version('queue-control')}"
    except PackageNotFoundError:
        return "queue-control (a checkout that isn't installed)"


def _overview() -> str:
    commands = [
        f"  {name:<14}{_summary(app, name)}"
        for name, app in sorted(management.get_commands().items())
        if app in OUR_APPS
    ]
    return "\n".join(
        [
            "Queue Control runs background work and lets people steer it from a browser.",
            "",
            "Usage: queue-control COMMAND [OPTIONS]",
            "",
            *commands,
            "",
            "Start with `queue-control serve`. `queue-control COMMAND --help` describes a command.",
        ]
    )


def _summary(app: str, name: str) -> str:
    command = management.load_command_class(app, name)
    return str(command.help or command.__doc__ or "").strip().partition("\n")[0]
