"""The part of a flow around one item. Its size and cost are bounded, whatever the flow's."""

from collections import Counter
from typing import Literal

from queues import limits
from queues.access import scope
from queues.access.actor import Actor
from queues.inputs.paging import Paging
from queues.models import Dependency, Item, Role, State
from queues.models.item import PAYLOADS
from queues.reports.blockers import find_blocker, visible_queue_ids
from queues.reports.paging import page_of
from queues.reports.shape import Listing, Shape

Side = Literal["children", "parents"]
# A neighbour's id and state, and whether the dependency is met.
Link = tuple[int, str, bool]

DEPTH = 2
LEVEL_WIDTH = 6
# Links are counted this far for the item's neighbours. The item's own children are all counted.
COUNTED_NEARBY = 500
TROUBLE_FIRST = (
    *(State.FAILED, State.CANCELED, State.BLOCKED, State.ACTIVE),
    *(State.HELD, State.DELAYED, State.READY, State.COMPLETED),
)


class NodeShape(Shape):
    key: str
    reference: str | None
    state: str
    queue: str
    queue_name: str
    on_child_failure: str | None


class EdgeShape(Shape):
    parent: str
    child: str
    met: bool
    # How many items of a long chain lie between the two.
    skipped: int = 0


class FoldShape(Shape):
    """Children or parents of a node that are counted by state and not listed."""

    key: str
    side: Side
    states: dict[str, int]
    # There are more than were counted.
    more: bool


class FlowShape(Shape):
    key: str
    blocker: str | None
    nodes: list[NodeShape]
    edges: list[EdgeShape]
    folds: list[FoldShape]


class ChildShape(Shape):
    key: str
    reference: str | None
    state: str
    result: object


def flow_of(actor: Actor, item: Item) -> FlowShape:
    scope.require_role(actor, item.queue, Role.VIEWER, missing="There is no such item.")
    in_a_flow = item.watched or item.on_child_failure
    walk = _Walk(item, visible_queue_ids(actor) if in_a_flow else [])
    if item.on_child_failure:
        walk.spread("children")
        walk.reach_blocker()
    if item.watched:
        walk.spread("parents")
    return walk.shape()


def list_children(actor: Actor, key: str, paging: Paging) -> Listing[ChildShape]:
    """With their results. A performer sees them while it holds the parent."""
    item = scope.find_item(actor, key, *scope.ANY_ROLE, payloads=False)
    if not (item.state == State.ACTIVE and actor.user and item.performer_id == actor.user.pk):
        scope.require_role(actor, item.queue, Role.VIEWER)
    links = Dependency.objects.filter(parent=item, child__queue__in=scope.queues(actor, *scope.ANY_ROLE))
    page = page_of(
        links.select_related("child").defer("child__stored_content", "child__stored_error"), paging
    )
    return page.shaped(lambda link: ChildShape.model_validate(link.child, from_attributes=True))


class _Walk:
    def __init__(self, item: Item, queue_ids: list[int]) -> None:
        self.item, self.queue_ids = item, set(queue_ids)
        blocker = find_blocker(item, queue_ids)
        self.path = blocker.path if blocker else []
        self.ids = [item.pk]
        # (parent, child): (met, skipped)
        self.edges: dict[tuple[int, int], tuple[bool, int]] = {}
        self.folds: list[tuple[int, Side, Counter[str], bool]] = []

    def spread(self, side: Side) -> None:
        level = [self.item.pk]
        for depth in range(DEPTH + 1):
            known = len(self.ids)
            linked = {near: links for near in level if (links := self._links(near, side))}
            for near, links in linked.items():
                self._take(near, side, links, LEVEL_WIDTH // len(linked) if depth < DEPTH else 0)
            level = self.ids[known:]

    def reach_blocker(self) -> None:
        """However far down the blocker is, it is shown, joined to the last item on the way to it."""
        if not self.path or self.path[-1] in self.ids:
            return
        way = [self.item.pk, *self.path]
        last = max(step for step, pk in enumerate(way) if pk in self.ids)
        self.ids.append(way[-1])
        self.edges[way[last], way[-1]] = (False, len(way) - last - 2)
        onward = self.path[last]
        state = Item.objects.filter(pk=onward).values_list("state", flat=True).first()
        for near, _, states, _ in self.folds:
            if near == way[last] and state:
                states[state] -= 1

    def _counted(self, near: int) -> int:
        return limits.CHILDREN if near == self.item.pk else COUNTED_NEARBY

    def _links(self, near: int, side: Side) -> list[Link]:
        own, far = ("parent", "child") if side == "children" else ("child", "parent")
        links = Dependency.objects.filter(**{f"{own}_id": near})
        rows = links.values_list(f"{far}_id", f"{far}__state", "met", f"{far}__queue_id")
        return [row[:3] for row in rows[: self._counted(near) + 1] if row[3] in self.queue_ids]

    def _take(self, near: int, side: Side, found: list[Link], share: int) -> None:
        """Show `share` more of these neighbours, the way to the blocker first, and fold the rest."""
        most, on_path = self._counted(near), self.path[: DEPTH + 1]
        folded: Counter[str] = Counter()
        for pk, state, met in sorted(
            found[:most], key=lambda row: (row[0] not in on_path, TROUBLE_FIRST.index(row[1]), row[0])
        ):
            if share and pk not in self.ids:
                self.ids.append(pk)
                share -= 1
            if pk in self.ids:
                self.edges[(near, pk) if side == "children" else (pk, near)] = (met, 0)
            else:
                folded[state] += 1
        self.folds.append((near, side, folded, len(found) > most))

    def shape(self) -> FlowShape:
        items = {self.item.pk: self.item}
        items |= Item.objects.select_related("queue").defer(*PAYLOADS).in_bulk(self.ids[1:])
        # Retention may have removed an item since its link was read.
        keys = {pk: items[pk].key for pk in self.ids if pk in items}
        return FlowShape(
            key=self.item.key,
            blocker=keys.get(self.path[-1]) if self.path else None,
            nodes=[_node(items[pk]) for pk in keys],
            edges=[
                EdgeShape(parent=keys[parent], child=keys[child], met=met, skipped=skipped)
                for (parent, child), (met, skipped) in self.edges.items()
                if parent in keys and child in keys
            ],
            folds=[
                FoldShape(key=keys[near], side=side, states=+states, more=more)
                for near, side, states, more in self.folds
                if +states and near in keys
            ],
        )


def _node(item: Item) -> NodeShape:
    return NodeShape(
        key=item.key,
        reference=item.reference,
        state=item.state,
        queue=item.queue.code,
        queue_name=item.queue.name,
        on_child_failure=item.on_child_failure,
    )
