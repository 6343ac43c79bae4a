"""A small site that uses every behaviour of the shell, and whose state a test can change."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template import engines
from django.urls import path

from queues.console.forms import OperationForm


@dataclass
class State:
    version: int = 1
    rows: str = "abc"
    signed_in: bool = True
    posts: Counter = field(default_factory=Counter)
    may_answer: Event = field(default_factory=Event)


class LimitForm(OperationForm):
    limit = forms.IntegerField()


def draw(request, source, status=200, **values):
    template = engines["django"].from_string(source)
    return HttpResponse(template.render(values, request), status=status)


def page(request):
    state = request.META["state"]
    if not state.signed_in:
        return redirect("/login")
    return draw(request, Path(__file__).with_name("page.html").read_text(), state=state)


def slow(request):
    state = request.META["state"]
    state.posts[request.POST["action"]] += 1
    state.may_answer.wait(30)
    return HttpResponse('Done<p id="last" hx-swap-oob="true">Acted</p>')


def limit(request):
    form = LimitForm(request.POST or None)
    if form.is_valid():
        return HttpResponse(status=204)
    source = """{% load components %}{% dialog "Set a limit" %}
        <form hx-post="/limit" hx-target="#dialog" novalidate>{{ form }}<button>Save</button></form>
        {% enddialog %}"""
    return draw(request, source, form.status, form=form)


def forbidden(request):
    raise PermissionDenied("Only a manager may.")


urlpatterns = [
    path("", page),
    path("slow", slow),
    path("limit", limit),
    path("forbidden", forbidden),
    path("login", lambda request: HttpResponse("Sign in")),
]
