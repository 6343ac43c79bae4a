from typing import Annotated

from pydantic import ConfigDict, Field

from queues.inputs.base import WHOLE, Input


class Paging(Input):
    """Newest first. The cursor is the last row's id, so a page costs the same wherever it lies."""

    model_config = ConfigDict(extra="ignore")

    limit: Annotated[int, Field(ge=1, le=1000), WHOLE] = 50
    cursor: Annotated[str, Field(pattern=r"^[0-9]{1,18}$")] | None = None
