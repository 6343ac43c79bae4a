"""`queue-control` in this process."""

import json
import shlex
from dataclasses import dataclass

import pytest
from django.core.management import call_command

from config.command import failing_plainly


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
