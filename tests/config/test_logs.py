import json
import logging

import pytest

from config import logs

SECRETS = ["a-configured-secret", "qc_" + "0a" * 24, "whsec_c2VjcmV0", "user:hunter2"]


def record():
    error = ValueError(f"{SECRETS[0]} {SECRETS[1]} {SECRETS[2]} redis://{SECRETS[3]}@host")
    facts = {"msg": "one\nforged \x1b[2J", "exc_info": (ValueError, error, None), "item": "the-key"}
    return logging.makeLogRecord(facts)


@pytest.mark.parametrize("kind", [logs.Text, logs.Json])
def test_a_log_holds_no_secret_and_no_forged_line(kind):
    text = kind(SECRETS[:1]).format(record())
    assert text.count(logs.BLANK) == 4
    assert not any(part in text for part in [*SECRETS, "\nforged", "\x1b"])


def test_a_json_line_carries_the_extra_fields():
    assert json.loads(logs.Json().format(record()))["item"] == "the-key"
