import hashlib
from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils import timezone

from batches.inputs import BatchSettings, FileInput
from batches.intake import DELIMITERS, ENCODINGS, Table, suggest_columns
from batches.models import Batch
from batches.reports.batches import settings_to_repeat
from queues.access.actor import Actor
from queues.console.choices import offer, queue_choices, trigger_choices
from queues.console.forms import OperationForm, filled
from queues.engine.add import CommitType
from queues.models import Queue, Role

MAPPED = {"reference": "Reference", "priority": "Priority", "dueDate": "Due date", "deferDate": "Defer date"}
COMMIT_TYPES = [
    (CommitType.ALL_OR_NOTHING.value, "Refuse the whole file"),
    (CommitType.PROCESS_ALL_INDEPENDENTLY.value, "Skip those rows, run the rest"),
    (CommitType.STOP_ON_FIRST_FAILURE.value, "Run only the rows above the first"),
]
DATE_ORDERS = [("", "As the dates show"), ("dayFirst", "Day first"), ("monthFirst", "Month first")]
ACCEPTED = ".csv,.tsv,.txt,.xlsx,text/csv"


def _select(label: str, help_text: str = "", choices: Any = ()) -> forms.CharField:
    """Its value is checked where it is used, since the choices depend on the file or the actor."""
    return forms.CharField(
        label=label, help_text=help_text, required=False, widget=forms.Select(choices=choices)
    )


class FileForm(OperationForm):
    file = forms.FileField(
        label="CSV, TSV or XLSX file", required=False, widget=forms.FileInput(attrs={"accept": ACCEPTED})
    )


class SourceForm(FileForm):
    queue = forms.ChoiceField()
    csv_data = forms.CharField(
        label="Rows",
        help_text="Start with the header. Cells copied from a spreadsheet work.",
        required=False,
        strip=False,
        widget=forms.Textarea(attrs={"rows": 10, "class": "mono", "wrap": "off"}),
    )
    csv_url = forms.CharField(label="URL of the file", required=False, widget=forms.URLInput)

    def __init__(self, actor: Actor, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.queues = queue_choices(actor, Role.OPERATOR)
        offer(self, "queue", self.queues)

    @staticmethod
    def source(values: dict[str, Any]) -> FileInput:
        # A browser sends every line break in a text area as CRLF.
        pasted = values["csv_data"].replace("\r\n", "\n")
        return FileInput(**filled({"csv_data": pasted, "csv_url": values["csv_url"]}))


class StartForm(OperationForm):
    encoding = _select("Encoding")
    delimiter = _select("Delimiter")
    header_row = forms.IntegerField(required=False, widget=forms.NumberInput(attrs={"min": 1}))
    sheet = forms.CharField(required=False, strip=False, widget=forms.Select)
    date_order = _select("Date order", choices=DATE_ORDERS)
    # Which headers the mapping was chosen among.
    mapped_for = forms.CharField(required=False, widget=forms.HiddenInput)

    queue = forms.ChoiceField()
    trigger_id = _select("Trigger")
    name = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "The file’s name"}))
    batch_size = forms.IntegerField(
        label="Rows per run", required=False, widget=forms.NumberInput({"min": 1})
    )
    trial_rows = forms.IntegerField(
        help_text="Run this many first, and hold the rest.",
        required=False,
        widget=forms.NumberInput({"min": 1, "placeholder": "No trial"}),
    )
    commit_type = _select("If rows have problems", choices=COMMIT_TYPES)
    on_done_webhook_url = forms.CharField(label="Webhook URL", required=False, widget=forms.URLInput)
    on_done_trigger_id = _select("On-done trigger")

    def __init__(self, actor: Actor, given: dict[str, Any], previous: Batch | None) -> None:
        self.previous, queues = previous, queue_choices(actor, Role.OPERATOR)
        self.values = {
            "queue": queues[0][0] if queues else "",
            "batch_size": 1,
            **_kept_from(previous),
            **given,
        }
        super().__init__(self.values)
        self.fields |= {field: _select(label) for field, label in MAPPED.items()}
        offer(self, "queue", queues)
        triggers = trigger_choices(actor)
        self._offer("trigger_id", "The queue’s own", triggers)
        self._offer("on_done_trigger_id", "None", triggers)
        self.offer_layout(None)

    @property
    def mapping(self) -> list[forms.BoundField]:
        return [self[field] for field in MAPPED]

    @property
    def rereading(self) -> list[forms.BoundField]:
        """The settings of the run that change the preview."""
        return [self["queue"], self["trigger_id"], self["batch_size"]]

    def settings(self, headers: Sequence[str] = ()) -> BatchSettings:
        chosen = filled({name: self.cleaned_data.get(name) for name in BatchSettings.model_fields})
        by_number = {str(number): header for number, header in enumerate(headers)}
        numbers = {field: self.values.get(field) for field in MAPPED if chosen.get("batch_size", 1) == 1}
        columns = {field: by_number[number] for field, number in numbers.items() if number in by_number}
        return BatchSettings.model_validate(
            {**chosen, "columns": columns, "time_zone": timezone.get_current_timezone_name()}
        )

    def offer_layout(self, table: Table | None, sheets: Sequence[str] = ()) -> None:
        """The blank choice names what was detected."""

        def detected(name: str, labels: dict[str, str]) -> str:
            value = table and not self.values.get(name) and getattr(table.options, name)
            return f"{labels.get(value, value)} (detected)" if value else "Detect"

        self.sheets = table.sheets if table else sheets
        self._offer("encoding", detected("encoding", ENCODINGS), ENCODINGS.items())
        self._offer(
            "delimiter", detected("delimiter", DELIMITERS), [(n.lower(), n) for n in DELIMITERS.values()]
        )
        self._offer("sheet", detected("sheet", {}), [(name, name) for name in self.sheets])
        self.fields["header_row"].widget.attrs["placeholder"] = detected("header_row", {})

    def offer_columns(self, headers: Sequence[str], queue: Queue) -> bool:
        """Suggest a mapping unless one was chosen among these very headers. Returns whether one was."""
        for field in MAPPED:
            self._offer(field, "None", enumerate(headers))
        fingerprint = hashlib.sha256(ascii(headers).encode()).hexdigest()[:8]
        if self.values.get("mapped_for") == fingerprint:
            return True
        suggested = suggest_columns(headers, unique=queue.enforce_unique_reference)
        wanted: dict[Any, str] = self.previous.settings.columns if self.previous else suggested
        self.values["mapped_for"] = fingerprint
        for field in MAPPED:
            self.values[field] = str(headers.index(wanted[field])) if wanted.get(field) in headers else ""
        return False

    def _offer(self, field: str, blank: str, choices: Any) -> None:
        self.fields[field].widget.choices = [("", blank), *choices]


class EndForm(OperationForm):
    with_dependents = forms.BooleanField(label="Delete these items too", required=False)


def _kept_from(previous: Batch | None) -> dict[str, Any]:
    if previous is None:
        return {}
    kept = settings_to_repeat(previous).model_dump(mode="json", exclude_unset=True)
    return {name: kept[name] for name in kept.keys() & StartForm.base_fields} | {"queue": previous.queue.code}
