"""The options that several commands share, and how options become inputs."""

import sys
from typing import Annotated, Any

import typer
from pydantic_core import from_json
from typer import Argument, Option

from queues import limits
from queues.errors import Invalid
from queues.inputs.base import Model, parse
from queues.management.output import Format
from queues.management.terminal import plain

PAGE = 50

Output = Annotated[Format, Option(help="A table for people, or JSON for scripts.")]
AllFields = Annotated[bool, Option("--all-fields", help="Every field, named as in the REST API.")]
Limit = Annotated[int, Option(min=1, max=limits.PAGE_ROWS, help="The most rows to show.")]
Offset = Annotated[int, Option(min=0, max=limits.SAFE_INTEGER, help="How many rows to skip.")]
FolderPath = Annotated[str | None, Option(help="The folder, such as Finance/Payables.")]
FolderKey = Annotated[str | None, Option(help="The folder's key, in place of its path.")]
AllFolders = Annotated[bool, Option("--all-folders", help="Look in every folder.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask for confirmation.")]
WithDependents = Annotated[
    bool, Option("--with-dependents", help="Also cancel the items that wait for these.")
]
Trigger = Annotated[str | None, Option(help="The name or id of the trigger that runs the items.")]
QueueName = Annotated[str, Argument(help="The queue's name.")]

FLAG_OF = {
    "content": "specific-content",
    "items": "queue-items",
    "retention_days": "retention-period",
    "stale_retention_days": "stale-retention-period",
    "concurrency_limit": "concurrency",
    "trigger_id": "trigger",
    "on_done_trigger_id": "on-done-trigger",
    "csv_url": "url",
}
ARGUMENTS = {"name", "path", "keys", "unique_keys"}


def given(model: type[Model], **values: Any) -> Model:
    """An input from the options that were given. A refusal names the option, not the field."""
    try:
        return parse(model, {name: value for name, value in values.items() if value is not None})
    except Invalid as error:
        causes = [f"{_flag(field)}: {text}" for field, text in error.details["fields"].items()]
        raise Invalid(" ".join(causes) or error.message) from None


def json_in(text: str | None, flag: str) -> Any:
    """`-` reads standard input: an argument is limited in size, and other users can see it."""
    if text is None:
        return None
    try:
        value = from_json(sys.stdin.buffer.read() if text == "-" else text.encode(errors="surrogateescape"))
    except ValueError as error:
        raise Invalid(f"{flag} isn't valid JSON: {error}.") from None
    if value is None:
        raise Invalid(f"{flag} can't be null.")
    return value


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Invalid(f"{question} Add --yes to confirm.")
    typer.confirm(plain(question), abort=True, err=True)


def _flag(field: str) -> str:
    name = field.partition(".")[0]
    return name if name in ARGUMENTS else f"--{FLAG_OF.get(name, name.replace('_', '-'))}"
