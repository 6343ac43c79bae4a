"""Parents follow their children: they are released, stay blocked or fail."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Exists, OuterRef, Q

from queues import codec
from queues.engine import dedup, sql, transitions
from queues.engine.ledger import Ledger
from queues.models import Dependency, FailureKind, Item, ItemGroup, OnChildFailure, State
from queues.models.keys import format_key
from queues.triggers.run import Child

DEPENDENCY = Dependency._meta.db_table
GIVEN_UP = (State.FAILED, State.CANCELED)
CHILD_FAILED = "An item that this one depends on has failed."


def is_met(child_state: str, policy: str | None) -> bool:
    return child_state == State.COMPLETED or (policy == OnChildFailure.IGNORE and child_state in GIVEN_UP)


def spread_news(ledger: Ledger) -> None:
    while ledger.news:
        changed, ledger.news = list(ledger.news), set()
        dedup.release_follow_ups(ledger, changed)
        _update_parents(ledger, changed)


def _update_parents(ledger: Ledger, child_ids: list[int]) -> None:
    links = Dependency.objects.filter(child_id__among=child_ids).values_list(
        "id", "met", "child__state", "parent_id", "parent__state", "parent__on_child_failure"
    )
    flipped, hopeful, doomed = defaultdict(list), set(), set()
    for link_id, was_met, child_state, parent_id, parent_state, policy in links:
        met = is_met(child_state, policy)
        if met != was_met:
            flipped[met].append(link_id)
        if parent_state == State.BLOCKED and met:
            hopeful.add(parent_id)
        elif parent_state == State.BLOCKED and policy == OnChildFailure.FAIL and child_state in GIVEN_UP:
            doomed.add(parent_id)
    for met, link_ids in flipped.items():
        Dependency.objects.filter(id__among=link_ids).update(met=met)
    if doomed:
        _fail(ledger, doomed)
    if hopeful:
        unmet = Dependency.objects.filter(parent_id=OuterRef("pk"), met=False)
        parents = ledger.load(Item.objects.filter(~Exists(unmet), id__among=hopeful))
        for parent in parents:
            transitions.requeue(ledger, parent, max(parent.run_at, ledger.now))
        ledger.save(parents)


def _fail(ledger: Ledger, parent_ids: Collection[int]) -> None:
    # The whole chain at once: level by level, a long one would take a round of statements for each.
    chain = ancestors(parent_ids, "p.state = 'blocked' AND p.on_child_failure = 'fail'")
    items = ledger.load(Item.objects.filter(id__among=chain))
    error = transitions.stored_error(CHILD_FAILED, encrypted=False)
    for item in items:
        transitions.fail(ledger, item, FailureKind.DEPENDENCY, CHILD_FAILED, error)
    ledger.save(items)


def ancestors(item_ids: Collection[int], through: str) -> list[int]:
    """These items, and all above them along parents `p` that meet the SQL condition."""
    rows = sql.run(
        f"""WITH RECURSIVE up (id) AS (
            SELECT id FROM {sql.ITEM} WHERE {sql.among("id")}
            UNION SELECT d.parent_id FROM up CROSS JOIN {DEPENDENCY} d CROSS JOIN {sql.ITEM} p
            WHERE d.child_id = up.id AND p.id = d.parent_id AND ({through}) IS TRUE
        ) SELECT id FROM up""",
        [sql.listed(list(item_ids))],
    )
    return [row[0] for row in rows]


def waits_in_vain(failed_id: int) -> bool:
    """Whether this failed parent needs an item, at any depth, that will never run again."""
    return bool(
        sql.run(
            f"""WITH RECURSIVE down (id, lost) AS (
                SELECT id, false FROM {sql.ITEM} WHERE id = %s
                UNION SELECT c.id, c.state = 'canceled' OR c.review_status = 'Verified' OR EXISTS (
                    SELECT 1 FROM {ItemGroup._meta.db_table} WHERE id = c.group_id AND stopped_at IS NOT NULL
                ) FROM down CROSS JOIN {DEPENDENCY} d CROSS JOIN {sql.ITEM} c
                WHERE d.parent_id = down.id AND NOT d.met AND c.id = d.child_id
                AND c.state IN ('failed', 'canceled')
            ) SELECT 1 FROM down WHERE lost LIMIT 1""",
            [failed_id],
        )
    )


def link_queues(ledger: Ledger, child_queue_ids: Collection[int], parent_queue_id: int) -> None:
    for queue_id in child_queue_ids:
        if parent_queue_id not in ledger.queue(queue_id).linked_ids:
            ledger.queue(queue_id).linked_ids.append(parent_queue_id)


def children_of(parent_ids: Sequence[int], visible: Q | None = None) -> dict[int, list[Child]]:
    """Each parent's children with their results, in the order that it named them."""
    links = Dependency.objects.filter(visible or Q(), parent_id__among=parent_ids).values_list(
        "id",
        "parent_id",
        "child_id",
        "child__nonce",
        "child__reference",
        "child__state",
        "child__stored_result",
    )
    children = defaultdict(list)
    for _, parent_id, child_id, nonce, reference, state, result in sorted(links):
        children[parent_id].append(
            Child(
                key=format_key(child_id, nonce),
                reference=reference or "",
                state=state,
                result=codec.decode(result),
            )
        )
    return children
