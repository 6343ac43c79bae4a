from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from batches.intake import DateOrder, ReadOptions
from queues import limits
from queues.engine.add import CommitType
from queues.inputs.base import STORABLE, WHOLE, Handle, Input, Name, Text, storable_json
from queues.inputs.paging import Paging

RowCount = Annotated[int, Field(ge=1, le=limits.FILE_ROWS), WHOLE]
Url = Annotated[str, Field(min_length=1, max_length=8000), STORABLE]
MappedField = Literal["reference", "priority", "dueDate", "deferDate"]


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("There is no such time zone. Give a name such as Europe/Berlin") from None
    return name


def _encodable(text: Any) -> Any:
    """Pasted text stays bytes, so that intake refuses a NUL or a lone surrogate with its line."""
    if not isinstance(text, str | bytes):
        raise ValueError("Input should be text")
    return text.encode(errors="surrogatepass") if isinstance(text, str) else text


class Layout(Input):
    """How the file is written. What is left out is detected."""

    encoding: Handle | None = None
    delimiter: Handle | None = None
    header_row: Annotated[int, Field(ge=1, lt=2**31), WHOLE] | None = None
    sheet: Handle | None = None

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(Layout.model_fields)))


class BatchSettings(Layout):
    name: Name | None = None
    trigger_id: Handle | None = None
    batch_size: RowCount = 1
    columns: Annotated[dict[MappedField, Text], BeforeValidator(storable_json)] = {}
    date_order: DateOrder | None = None
    time_zone: Annotated[Handle, AfterValidator(_known_zone)] = "UTC"
    commit_type: CommitType = CommitType.ALL_OR_NOTHING
    trial_rows: RowCount | None = None
    on_done_trigger_id: Handle | None = None
    on_done_webhook_url: Url | None = None


class FileInput(Layout):
    """The file, unless it is uploaded beside this."""

    csv_data: (
        Annotated[bytes, Field(json_schema_extra={"format": "csv"}), BeforeValidator(_encodable)] | None
    ) = None
    csv_url: Url | None = None


class BatchInput(BatchSettings, FileInput):
    pass


class BatchFilter(Paging):
    archived: Literal["false", "true", "all"] = "false"
    search: Annotated[str, Field(max_length=255), STORABLE] = ""


class ArchiveInput(Input):
    archived: StrictBool = True
