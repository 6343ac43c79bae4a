import pytest

from queues.causes import digest


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("Vendor V-17 is unknown", "Vendor V-204 is unknown", True),
        ("No user 'a b' at a@example.com", "No user 'c' at c.d@example.org", True),
        ("Lines 1, 2, 3 are empty", "Lines 7 are empty", True),
        ("Due on 2030-01-02T03:04:05Z", "Due on 2031-12-12T00:00:00Z", True),
        ("The column “Net” holds “a”.", "The column “Net” holds “b”.", True),
        ("The column “Net” holds “a”.", "The column “Tax” holds “a”.", False),
        ("HTTP 404: no order 7", "HTTP 404: no order 8", True),
        ("HTTP 404: no order 7", "HTTP 500: no order 7", False),
        ('HTTP 400: {"error": "no amount"}', 'HTTP 400: {"error": "no vendor"}', False),
    ],
)
def test_messages_share_a_cause_when_only_their_values_differ(one, other, alike):
    assert (digest("business", one) == digest("business", other)) == alike
