from ninja import Query, Router

from queues.access.requests import ApiRequest
from queues.inputs.stats import FolderPeriod, Period
from queues.reports import stats
from queues.reports.stats import StatsShape

router = Router(by_alias=True, tags=["Stats"])


@router.get("/queues/{q}/stats", response=StatsShape)
def queue_stats(request: ApiRequest, q: str, period: Query[Period]) -> StatsShape:
    return stats.queue_stats(request.actor, q, period)


@router.get("/stats", response=StatsShape)
def folder_stats(request: ApiRequest, period: Query[FolderPeriod]) -> StatsShape:
    return stats.folder_stats(request.actor, period)
