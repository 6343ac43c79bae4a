import json

import pytest

from queues.errors import Invalid
from queues.triggers import BusinessError
from queues.triggers.template import BodyTemplate, UrlTemplate, columns, validate

API = "https://api.example"


@pytest.mark.parametrize(
    ("template", "content", "filled"),
    [
        ("/invoices/{Invoice #}", {"Invoice #": "007"}, "/invoices/007"),
        ("/a/{id}/b", {"id": "x/y?z#@é%2e"}, "/a/x%2Fy%3Fz%23%40%C3%A9%252e/b"),
        ("/a?q={q}&r={r}", {"q": "1&admin=1+", "r": ""}, "/a?q=1%26admin%3D1%2B&r="),
        ("?n={n|number}&b={b}", {"n": " 07 ", "b": True}, "/?n=7&b=true"),
        ("/a b/%2F/%{x}#{ignored}", {"x": "2e"}, "/a%20b/%2F/%252e"),
    ],
)
def test_values_stay_inside_their_place_in_a_url(template, content, filled):
    url = UrlTemplate(API + template).fill(content)
    assert (url.host, url.raw_path_qs) == ("api.example", filled)


@pytest.mark.parametrize("value", ["", " ", None, ".", "..", "../admin", "a/../b", "..;x"])
def test_a_value_that_would_change_the_path_names_its_column(value):
    with pytest.raises(BusinessError, match="“id”"):
        UrlTemplate(API + "/invoices/{id}").fill({"id": value})


def test_a_body_keeps_its_structure_whatever_the_values():
    template = {
        "invoice": {"note": "For {Full name}, \\{ok\\}", "paid": "{Paid|boolean}", "rows": "{rows}"},
        "list": ["{Full name}", "", 1, None, "{n|text}", "{Tax|number?}", {}],
    }
    name = '", "admin": true, "x": "{Paid}'
    body = BodyTemplate(template).fill({"Full name": name, "Paid": " Yes", "rows": [{"a": 1}], "n": 5})
    assert json.loads(body) == {
        "invoice": {"note": f"For {name}, {{ok}}", "paid": True, "rows": [{"a": 1}]},
        "list": [name, "", 1, None, "5", None, {}],
    }


@pytest.mark.parametrize(
    ("cell", "sent"),
    [("12.50", "12.50"), ("+.5", "0.5"), ("5.", "5"), ("1e3", "1E+3"), (3, "3"), ("9" * 40 + ".01",) * 2],
)
def test_a_number_keeps_every_digit(cell, sent):
    assert BodyTemplate("{n|number}").fill({"n": cell}) == sent.encode()


@pytest.mark.parametrize("conversion", ["number", "boolean"])
@pytest.mark.parametrize("cell", ["", "1,234", "NaN", "1_000", "٣", "$5", '1,"a":2', None, [1]])
def test_a_cell_that_does_not_fit_names_its_column(conversion, cell):
    with pytest.raises(BusinessError, match="“Net amount” must be"):
        BodyTemplate([f"{{Net amount|{conversion}}}"]).fill({"Net amount": cell})


def test_a_missing_column_is_named():
    with pytest.raises(BusinessError, match="“id” is missing"):
        BodyTemplate({"id": "{id}"}).fill({})


def test_the_needed_columns_are_listed_once_in_order():
    assert columns(API + "/{id}?a={a|b|text}", ["{id}", {"x": "{n|number} {o|text?}"}]) == ["id", "a|b", "n"]


@pytest.mark.parametrize(
    ("url", "body", "field"),
    [
        ("https://{host}/x", None, "url"),
        (API + "{path}", None, "url"),
        (API + ":{port}/", None, "url"),
        ("{url}", None, "url"),
        ("ftp://api.example/", None, "url"),
        (API + "/{id", None, "url"),
        (API, {"a": "{{id}}"}, "body"),
        (API, {"a": "{}"}, "body"),
        (API, {"a": "{n|nubmer}"}, "body"),
        (API, {"a": float("nan")}, "body"),
        (API, {"a": "\ud800"}, "body"),
        (API, json.loads("[" * 40 + "]" * 40), "body"),
    ],
)
def test_a_malformed_template_is_refused_with_its_field(url, body, field):
    with pytest.raises(Invalid) as refused:
        validate(url, body)
    assert list(refused.value.details["fields"]) == [field]
