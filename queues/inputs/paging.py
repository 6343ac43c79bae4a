from typing import Annotated

from pydantic import ConfigDict, Field

from queues import limits
from queues.inputs.base import WHOLE, Input

PageSize = Annotated[int, Field(ge=1, le=limits.PAGE_ROWS), WHOLE]


class Paging(Input):
    """Newest first. The cursor is the last row's id, so a page costs the same wherever it lies."""

    model_config = ConfigDict(extra="ignore")

    limit: PageSize = 50
    cursor: Annotated[str, Field(pattern=r"^[0-9]{1,18}$")] | None = None
