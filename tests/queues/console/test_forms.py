import pytest
from django import forms
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from queues.console.forms import OperationForm, filled
from queues.errors import Forbidden, Invalid, StaleVersion


class Policy(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)
    max_stalls: int = Field(3, ge=0)


class PolicyForm(OperationForm):
    field_for = {"title": "name"}
    name = forms.CharField()
    max_stalls = forms.IntegerField(required=False)
    version = forms.IntegerField(widget=forms.HiddenInput, required=False)


def refused(error, **typed):
    def operation(values):
        raise error

    form = PolicyForm({"name": "typed", **typed})
    assert not form.submit(operation)
    return form


def test_a_success_keeps_the_result_and_blank_values_can_be_dropped():
    form = PolicyForm({"name": "a", "max_stalls": "0", "version": ""})
    assert form.submit(filled)
    assert (form.result, form.status) == ({"name": "a", "max_stalls": 0}, 200)


@pytest.mark.parametrize(("data", "status"), [(None, 200), ({"name": "a", "max_stalls": "x"}, 422)])
def test_an_unsent_or_unreadable_form_calls_nothing(data, status):
    form, calls = PolicyForm(data), []
    assert not form.submit(calls.append)
    assert (calls, form.status) == ([], status)


def test_a_broken_rule_shows_on_its_field_and_keeps_the_typing():
    form = PolicyForm({"name": "a", "max_stalls": "-7"})
    assert not form.submit(lambda values: Policy(maxStalls=values["max_stalls"]))
    assert form.errors == {"max_stalls": ["Enter at least 0."]}
    assert form.status == 422
    assert 'value="-7"' in str(form)


def test_a_fault_in_a_field_that_the_form_lacks_shows_above_it():
    form = refused(Invalid("Bad", fields={"title": "Taken", "retry_delay": "Too long"}))
    assert form.errors == {"name": ["Taken"], "__all__": ["Retry delay: Too long"]}


def test_a_refusal_shows_as_text_with_its_own_status():
    form = refused(Forbidden("Not in <Shared>"))
    assert form.status == 403
    assert "Not in &lt;Shared&gt;" in str(form)


def test_a_stale_form_shows_the_newer_values_and_takes_the_newer_version():
    form = refused(StaleVersion("Changed"), version="1", max_stalls="2")
    form.show_newer({"name": "theirs", "max_stalls": 2, "version": 8})
    assert form.errors == {"__all__": ["Changed"], "name": ["The saved value is now “theirs”."]}
    assert (form["name"].value(), form["version"].value(), form.status) == ("typed", 8, 409)
