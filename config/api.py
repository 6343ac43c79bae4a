from batches.api import batches
from queues.api import (
    account,
    archives,
    attempts,
    catalogue,
    control,
    indexing,
    items,
    monitor,
    reviews,
    stats,
    triggers,
)
from queues.api.root import create_api

api = create_api(title="Queue Control", version="1", urls_namespace="api")
for module in (
    catalogue,
    control,
    triggers,
    items,
    attempts,
    reviews,
    stats,
    batches,
    indexing,
    monitor,
    account,
    archives,
):
    api.add_router("", module.router)
