from datetime import timedelta

import pytest
from django.utils import timezone

from queues.templatetags.formats import duration, pretty_json, thousands, when


@pytest.mark.parametrize(
    ("milliseconds", "text"),
    [
        (None, "—"),
        (0, "0ms"),
        (999.7, "1s"),
        (1500, "1.5s"),
        (59_600, "1m"),
        (125_000, "2m 5s"),
        (3_605_000, "1h"),
        (2**53 - 1, "104,249,991d 8h"),
    ],
)
def test_a_duration_has_at_most_two_units(milliseconds, text):
    assert duration(milliseconds) == text


def test_numbers_have_separators_and_stay_exact():
    assert [thousands(n) for n in (0, 1234.56, 2**53 + 1)] == ["0", "1,234.6", "9,007,199,254,740,993"]


def test_a_time_is_relative_in_both_directions():
    assert ">3m ago<" in when(timezone.now() - timedelta(minutes=3))
    assert ">in 2h<" in when(timezone.now() + timedelta(minutes=150))


def test_huge_json_is_cut_and_says_so():
    text = pretty_json(["x" * 100] * 100_000)
    assert len(text) < 20_100
    assert text.endswith("cut at 20,000 characters")


def test_json_keeps_letters_and_escapes_a_lone_surrogate():
    assert pretty_json("é\ud800") == '"é\\ud800"'
