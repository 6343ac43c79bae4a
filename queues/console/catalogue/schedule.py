from datetime import datetime
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from queues.access import scope
from queues.access.requests import ConsoleRequest
from queues.console.catalogue.views import frame
from queues.console.forms import OperationForm
from queues.engine import clock
from queues.errors import StaleVersion
from queues.inputs.people import time_zones
from queues.inputs.schedule import MOST_WINDOWS, ScheduleInput
from queues.models import Role
from queues.models.schedule import DAY, DAY_MINUTES, DAYS, Schedule
from queues.operations.schedule import set_schedule
from queues.reports.schedule import schedule_of


class ScheduleForm(OperationForm):
    version = forms.IntegerField(widget=forms.HiddenInput)
    time_zone = forms.ChoiceField(choices=lambda: [(name, name) for name in sorted(time_zones())])
    blackout_dates = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "2030-12-24"}),
        help_text="Whole days on which nothing starts, one to a line.",
    )


class WindowForm(forms.Form):
    days = forms.MultipleChoiceField(
        choices=[(day, day.title()) for day in DAYS], widget=forms.CheckboxSelectMultiple, required=False
    )
    start = forms.CharField(label="Pause at", widget=forms.TimeInput({"type": "time"}), required=False)
    end = forms.CharField(label="Resume at", widget=forms.TimeInput({"type": "time"}), required=False)

    def clean(self) -> None:
        """A window without days is dropped, which is how one is removed."""
        values = self.cleaned_data
        if not values.get("days") and self.empty_permitted and (values.get("start") or values.get("end")):
            self.add_error("days", "Tick the days on which the pause starts.")
        for name in ("start", "end"):
            if values.get("days") and not values.get(name):
                self.add_error(name, "Give a time.")


Windows = forms.formset_factory(WindowForm, max_num=MOST_WINDOWS, absolute_max=MOST_WINDOWS)


def schedule(request: ConsoleRequest, q: str) -> HttpResponse:
    actor = request.actor
    queue = scope.find_queue(actor, q, Role.MANAGER if request.method == "POST" else Role.VIEWER)
    stored = schedule_of(queue)
    initial = {
        "version": queue.version,
        "time_zone": stored.time_zone if stored.pk else request.user.time_zone,
        "blackout_dates": "\n".join(stored.blackout_dates),
    }
    form = ScheduleForm(request.POST or None, initial=initial)
    windows = Windows(request.POST) if request.POST else Windows(initial=stored.windows)

    def save(values: dict[str, Any]) -> None:
        values["blackout_dates"] = values["blackout_dates"].replace(",", " ").split()
        values["windows"] = [window for window in windows.cleaned_data if window.get("days")]
        set_schedule(actor, queue.uuid, ScheduleInput(**values))

    if windows.is_valid() and form.submit(save):
        messages.success(request, "Saved the schedule.")
        return redirect(f"/queues/{queue.code}/schedule")
    if isinstance(form.refusal, StaleVersion):
        form.show_newer(initial)
    now = clock.now()
    change = stored.next_change(now)
    context = {
        "form": form,
        "windows": windows,
        "schedule": stored,
        "week": _week(stored, now),
        "change": change,
        "change_there": change and f"{change.astimezone(stored.zone):%a %d %b %Y, %H:%M}",
    }
    status = 422 if windows.is_bound and not windows.is_valid() else form.status
    return render(request, "queues/schedule.html", context | frame(actor, queue), status=status)


def _week(schedule: Schedule, now: datetime) -> list[dict[str, Any]]:
    local = now.astimezone(schedule.zone)
    days = [local.date() + DAY * ahead for ahead in range(7)]
    return [
        {
            "day": day,
            "now": _percent(local.hour * 60 + local.minute) if day == days[0] else None,
            "spans": [
                {
                    "x": _percent(start),
                    "width": _percent(end - start),
                    "label": f"{_time(start)}–{_time(end)}",
                }
                for start, end in schedule.spans_on(day)
            ],
        }
        for day in days
    ]


def _percent(minutes: int) -> str:
    return f"{minutes / DAY_MINUTES:.2%}"


def _time(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
