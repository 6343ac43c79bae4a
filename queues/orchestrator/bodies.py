"""What the SDK sends, and the inputs that it stands for."""

from typing import Any, ClassVar

from pydantic import ConfigDict, Field, StrictBool, model_validator
from pydantic.alias_generators import to_pascal

from queues.engine.add import CommitType
from queues.errors import Invalid
from queues.inputs.base import Handle, Input, Moment
from queues.inputs.items import ItemInput, PriorityName, Reference
from queues.inputs.performers import CompleteInput, FailInput
from queues.orchestrator.words import FlatContent


class Body(Input):
    """Names match in any case, and null is the same as left out."""

    model_config = ConfigDict(alias_generator=to_pascal)
    # Fields that the SDK knows and that have no meaning here.
    unused: ClassVar[set[str]] = set()

    @model_validator(mode="before")
    @classmethod
    def _spelled_alike(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        names = {to_pascal(name).lower(): to_pascal(name) for name in cls.model_fields}
        unused = {name.lower() for name in cls.unused}
        return {
            names.get(name.lower(), name): value
            for name, value in data.items()
            if value is not None and name.lower() not in unused
        }


class QueueItem(Body):
    unused = {"Name", "RiskSlaDate", "Progress", "Source", "ParentOperationId"}

    specific_content: FlatContent = Field(default_factory=dict)
    reference: Reference | None = None
    priority: PriorityName = "Normal"
    defer_date: Moment | None = None
    due_date: Moment | None = None

    def as_input(self) -> ItemInput:
        return ItemInput(
            content=self.specific_content,
            reference=self.reference,
            priority=self.priority,
            defer_date=self.defer_date,
            due_date=self.due_date,
        )


class NamedQueueItem(QueueItem):
    unused = QueueItem.unused - {"Name"} | {"RobotIdentifier"}

    name: Handle


class AddItem(Body):
    item_data: NamedQueueItem


class AddItems(Body):
    queue_name: Handle
    commit_type: CommitType = CommitType.PROCESS_ALL_INDEPENDENTLY
    queue_items: list[Any]


class StartTransaction(Body):
    transaction_data: NamedQueueItem

    def new_item(self) -> ItemInput | None:
        """None asks for the queue's next item."""
        given = self.transaction_data.model_fields_set - {"name"}
        if given and "specific_content" not in given:
            names = ", ".join(sorted(map(to_pascal, given)))
            raise Invalid(f"A transaction takes the queue's next item, and can't choose one by {names}.")
        return self.transaction_data.as_input() if given else None


class SetProgress(Body):
    progress: str | int | float | None = None


class TransactionResult(SetProgress):
    unused = {"Analytics", "OperationId", "DeferDate", "DueDate"}

    is_successful: StrictBool | None = None
    processing_exception: Any = None
    output: Any = None

    def as_input(self) -> CompleteInput | FailInput:
        if self.is_successful:
            return CompleteInput(result=self.output)
        exception = self.processing_exception
        if self.is_successful is None and exception is None:
            raise Invalid("IsSuccessful: Say whether the transaction succeeded. It can't be postponed.")
        told = exception if isinstance(exception, dict) else {"reason": exception}
        parts = {name.lower(): str(value) for name, value in told.items() if value is not None}
        return FailInput.model_construct(
            kind="business" if parts.get("type", "").lower() == "businessexception" else "application",
            message=parts.get("reason") or str(exception or "The robot gave no reason."),
            traceback=parts.get("details", ""),
        )


class SetResult(Body):
    transaction_result: TransactionResult
