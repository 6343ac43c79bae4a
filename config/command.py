"""The `queue-control` command."""

import gc
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import NoReturn

import django
from django.core import management
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, ProgrammingError, connections

from queues.errors import QueueControlError
from queues.management.terminal import plain

# Their commands skip Django's system checks, which import every page and route.
UNCHECKED_APPS = {"queues", "batches"}
OUR_APPS = {*UNCHECKED_APPS, "config.processes"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(_version())
        return
    with failing_plainly(), ExitStack() as stack:
        wants_overview = arguments in ([], ["-h"], ["--help"], ["help"])
        wants_help = [word for word in arguments if word.startswith("-")] == ["--help"]
        if wants_overview or wants_help:
            # Asking for help shouldn't leave a data folder behind.
            os.environ["QC_DATA_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        _set_up()
        stack.callback(connections.close_all)
        if wants_overview:
            print(_overview())
        elif wants_help or management.get_commands().get(arguments[0]) not in UNCHECKED_APPS:
            management.execute_from_command_line(["queue-control", *arguments])
        else:
            management.call_command(*arguments)
            sys.stdout.flush()


@contextmanager
def failing_plainly() -> Iterator[None]:
    """Whatever a user can put right ends in one message and a status other than 0."""
    try:
        yield
    except management.CommandError as error:
        if explain := getattr(error.__cause__, "format_message", None):
            _fail(f"{' '.join(explain().split()).rstrip('.')}. See --help.", status=2)
        _fail(*str(error).split("\n"), status=error.returncode)
    except (QueueControlError, ImproperlyConfigured) as error:
        _fail(str(error).strip())
    except (OperationalError, ProgrammingError) as error:
        cause = " ".join(str(error).split())
        if cause.startswith(("no such table", "no such column", 'relation "', "column ")):
            _fail("The database isn't set up for this version. Run `queue-control setup`.")
        _fail(f"Can't use the database: {cause}")
    except BrokenPipeError:
        # The reader has seen enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(*lines: str, status: int = 1) -> NoReturn:
    print("Error:", "\n".join(map(plain, lines)), file=sys.stderr)
    sys.exit(status)


def _set_up() -> None:
    # What is imported lives to the end, so searching it for garbage, now or at exit, only takes time.
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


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
