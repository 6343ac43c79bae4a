import datetime
import decimal
import itertools

import pytest
from pydantic_core import from_json

from queues.limits import ERROR_BYTES, RESULT_BYTES
from queues.triggers.outcome import Ending, completed, completed_output, failed, storable


def result_of(outcome):
    assert outcome.ending is Ending.COMPLETED
    assert len(outcome.result) <= RESULT_BYTES
    return from_json(outcome.result, allow_inf_nan=False)


def test_none_is_no_result():
    assert completed(None).result is None
    assert completed_output(b"\n").result is None


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (False, False),
        ({"id": 10**40 + 1}, {"id": 10**40 + 1}),
        ([float("nan"), float("inf"), float("-inf")], ["NaN", "Infinity", "-Infinity"]),
        ({"a\0": "b\0", "n": float("nan")}, {"a\\u0000": "b\\u0000", "n": "NaN"}),
        ({"\ud800": ["x\udfff", 1]}, {"\\ud800": ["x\\udfff", 1]}),
        ("C:\\u0000", "C:\\u0000"),
        ([decimal.Decimal("1.50"), datetime.date(2026, 1, 2)], ["1.50", "2026-01-02"]),
        ({"ok": 1, "raw": b"\xff"}, {"ok": 1, "raw": "Not JSON (bytes): b'\\xff'"}),
        (itertools.count(), "Not JSON (count): count(0)"),
    ],
)
def test_a_result_is_always_valid_json(value, stored):
    assert result_of(completed(value)) == stored


def test_what_could_not_be_read_back_is_described():
    circle = []
    circle.append(circle)
    deep = []
    for _ in range(230):
        deep = [deep]
    for value in (object(), circle, deep, 10**5000):
        assert result_of(completed(value)).startswith("Not JSON")


@pytest.mark.parametrize("character", ["x", "é", "\x01", '"', "\0"])
def test_a_result_over_the_limit_is_cut_and_says_so(character):
    text = character * RESULT_BYTES * 2
    for outcome in (completed(text), completed_output(text.encode())):
        result = result_of(outcome)
        assert result["cut"] is True
        assert "1 MiB" in result["message"]


def test_a_result_at_the_limit_is_whole():
    text = "x" * (RESULT_BYTES - 2)
    assert result_of(completed(text)) == text


@pytest.mark.parametrize(
    ("output", "stored"),
    [(b'\xef\xbb\xbf{"a": NaN}\n', {"a": "NaN"}), (b"007\n", "007"), (b"a\xff\0", "a\\xff\\u0000")],
)
def test_output_is_json_or_else_text(output, stored):
    assert result_of(completed_output(output)) == stored


def test_an_error_is_escaped_and_cut():
    outcome = failed(Ending.APPLICATION, "a\0\ud800", "é" * ERROR_BYTES)
    assert outcome.message == "a\\u0000\\ud800"
    assert outcome.traceback.endswith("é… [cut]")
    assert len(outcome.traceback.encode()) <= ERROR_BYTES


def test_text_is_cut_only_past_its_limit():
    assert storable("x" * 20, 20) == "x" * 20
    assert storable("x" * 21, 20) == "x" * 11 + "… [cut]"
