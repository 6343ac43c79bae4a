"""`queue-control` in this process, and the examples of a docs page."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest
from django.core.management import call_command

from config.command import failing_plainly

DOCS = Path(__file__).resolve().parents[1] / "docs"


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


@dataclass
class Answer:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class CommandLine:
    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, line, *more):
        """`line` is split as a shell would. `more` are passed as they are."""
        status = 0
        try:
            with failing_plainly():
                call_command(*shlex.split(line), *map(str, more))
        except SystemExit as exit:
            status = exit.code
        return Answer(status, *self.capsys.readouterr())

    def reply(self, line, *more):
        answer = self.run(line, *more, "--output", "json")
        assert (answer.status, answer.err, answer.json["Result"]) == (0, "", "Success")
        return answer.json

    def data(self, line, *more):
        return self.reply(line, *more)["Data"]

    def refusal(self, line, *more):
        answer = self.run(line, *more, "--output", "json")
        assert answer.status and not answer.out
        (message,) = answer.err.splitlines()
        return message


@pytest.fixture
def cli(db, capsys):
    return CommandLine(capsys)
