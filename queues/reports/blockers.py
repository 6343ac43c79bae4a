"""Which item, somewhere below a parent, holds it back."""

from collections.abc import Collection
from dataclasses import dataclass

from queues.access import scope
from queues.access.actor import Actor
from queues.engine import flows, sql
from queues.models import FailureKind, Item, Role, State

# More than the widest fan-out and the longest chain that are searched whole.
SEARCHED_LINKS = 25_000
MOST_TELLING_FIRST = (State.FAILED, State.CANCELED, State.HELD, State.DELAYED, State.READY, State.ACTIVE)


@dataclass(frozen=True)
class Blocker:
    # From the parent's own child down to the blocker.
    path: list[int]
    state: str

    @property
    def item_id(self) -> int:
        return self.path[-1]


def visible_queue_ids(actor: Actor) -> list[int]:
    return list(scope.queues(actor, Role.VIEWER).values_list("id", flat=True))


def waits_for_children(item: Item) -> bool:
    return item.state == State.BLOCKED or item.failure_kind == FailureKind.DEPENDENCY


def find_blocker(item: Item, queue_ids: Collection[int]) -> Blocker | None:
    """The nearest failure, or else the nearest unfinished item, reached through these queues only."""
    if not waits_for_children(item):
        return None
    # IS TRUE keeps the planner off the partial index, which it may scan whole at each step of a chain.
    rows = sql.run(
        f"""WITH RECURSIVE down (id, parent_id, state, waits) AS (
            SELECT id, id, state, TRUE FROM {sql.ITEM} WHERE id = %s
            UNION SELECT c.id, down.id, c.state,
                (c.state = 'blocked' OR c.state = 'failed' AND c.failure_kind = 'dependency') IS TRUE
            FROM down CROSS JOIN {flows.DEPENDENCY} d CROSS JOIN {sql.ITEM} c
            WHERE down.waits AND d.parent_id = down.id AND c.id = d.child_id
                AND (NOT d.met AND {sql.among("c.queue_id")}) IS TRUE
        ) SELECT id, parent_id, state, waits FROM down LIMIT {SEARCHED_LINKS}""",
        [item.pk, sql.listed(list(queue_ids))],
    )
    below = [row for row in rows if row[0] != item.pk]
    if not below:
        return None
    reached_from = {pk: parent_id for pk, parent_id, _, _ in reversed(below)}
    ends = [row for row in below if not row[3] and row[2] in MOST_TELLING_FIRST]
    pk, _, state, _ = min(ends, key=lambda row: MOST_TELLING_FIRST.index(row[2])) if ends else below[-1]
    path = [pk]
    while reached_from[path[-1]] != item.pk:
        path.append(reached_from[path[-1]])
    return Blocker(path[::-1], state)
