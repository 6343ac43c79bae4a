"""The fields that a bulk action's confirmation asks for."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django import forms
from django.forms.forms import DeclarativeFieldsMetaclass

from queues.access.actor import Actor
from queues.console.forms import OperationForm, filled
from queues.inputs.items import PRIORITIES
from queues.models import Queue
from queues.models.bulk_action import BulkAction
from queues.operations.bulk.actions import preview_dependents


class _ForKind(DeclarativeFieldsMetaclass):
    def __new__(mcs, name: str, bases: tuple[type, ...], attrs: dict[str, Any], kind: str = "") -> Any:
        form: Any = super().__new__(mcs, name, bases, attrs)
        if kind:
            form.by_kind[kind] = form
        return form


class BulkForm(OperationForm, metaclass=_ForKind):
    """Subclass it with `kind="name"`, in a module that your area's `urls` imports."""

    by_kind: ClassVar[dict[str, type["BulkForm"]]] = {}

    total = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, data: Any, actor: Actor, action: BulkAction, queues: Sequence[Queue]) -> None:
        super().__init__(data, initial={**action.parameters, "total": action.total}, auto_id="bulk-%s")
        self.actor, self.action, self.queues = actor, action, queues
        self.prepare()

    def prepare(self) -> None:
        """Set the fields' choices from `actor` and `queues`."""

    def parameters(self, values: dict[str, Any]) -> dict[str, Any]:
        """The kind's parameters, as JSON values. They are laid over those given at the start."""
        return filled(values)


class DeleteForm(BulkForm, kind="delete"):
    with_dependents = forms.BooleanField(
        label="Also delete the items that depend on them",
        help_text="Otherwise an item that a flow still needs is skipped.",
        required=False,
    )

    def prepare(self) -> None:
        self.dependents = preview_dependents(self.actor, self.action)
        if self.dependents is not None and not self.dependents:
            del self.fields["with_dependents"]


class PriorityForm(BulkForm, kind="priority"):
    priority = forms.ChoiceField(label="New priority", choices=[(name, name) for name in PRIORITIES])
