from django import forms
from django.forms.renderers import DjangoTemplates
from pytest_django.asserts import assertHTMLEqual


def test_a_select_is_drawn_as_django_draws_it():
    choices = [("", "Any"), ('"a"', "<b>&"), ("<G>", [(1, "One"), (2, "Two")]), ("z", "Last")]
    select, chosen = forms.SelectMultiple({"id": "pick"}, choices), ['"a"', 2]
    assertHTMLEqual(select.render("pick", chosen), select.render("pick", chosen, renderer=DjangoTemplates()))
