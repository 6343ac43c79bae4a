from pydantic import Field

from queues.inputs.base import Handle, Moment
from queues.inputs.paging import Paging


class JournalQuery(Paging):
    queue: Handle | None = None
    folder: Handle | None = Field(None, description="Includes its subfolders and their queues.")
    actor: Handle | None = None
    action: Handle | None = Field(None, description="Such as queue.paused, or queue for all of that kind.")
    search: Handle | None = Field(None, description="Part of the subject's name.")
    since: Moment | None = None
    until: Moment | None = None
