"""A flow's geometry, in pixels. Work moves from left to right: children, the item, its parents."""

from collections import defaultdict
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from statistics import fmean

from django.utils.text import Truncator

from queues.reports.flows import FlowShape, FoldShape, NodeShape

WIDTH, HEIGHT = 148, 48
COLUMN, ROW = WIDTH + 34, HEIGHT + 14
MARGIN = 12


@dataclass
class Box:
    title: str
    note: str
    description: str
    state: str
    href: str = ""
    mark: str = ""
    x: int = 0
    y: int = 0

    @property
    def short_title(self) -> str:
        return Truncator(self.title).chars(18)

    @property
    def short_note(self) -> str:
        return Truncator(self.note).chars(22)


@dataclass
class Line:
    child: Box
    parent: Box
    met: bool

    @property
    def path(self) -> str:
        left, right = self.child.x + WIDTH, self.parent.x
        start, end = self.child.y + HEIGHT // 2, self.parent.y + HEIGHT // 2
        bend = (left + right) // 2
        return f"M{left} {start}C{bend} {start} {bend} {end} {right} {end}"


@dataclass
class Graph:
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    width: int = 0
    height: int = 0


def draw(flow: FlowShape) -> Graph:
    boxes = {node.key: _item_box(node, flow) for node in flow.nodes}
    links: list[tuple[str, str, bool]] = []
    for edge in flow.edges:
        if edge.skipped:
            words = f"{edge.skipped:,} more"
            boxes["between"] = Box(words, "in a chain", f"{words} in a chain", "blocked", mark="fold")
            links += [(edge.child, "between", False), ("between", edge.parent, False)]
        else:
            links.append((edge.child, edge.parent, edge.met))
    for fold in flow.folds:
        name = f"{fold.side} of {fold.key}"
        boxes[name] = _fold_box(fold)
        if fold.side == "children":
            links.append((name, fold.key, set(fold.states) == {"completed"}))
        else:
            links.append((fold.key, name, boxes[fold.key].state == "completed"))
    graph = Graph(
        list(boxes.values()), [Line(boxes[child], boxes[parent], met) for child, parent, met in links]
    )
    _place(graph, boxes, links, flow.key)
    return graph


def _place(graph: Graph, boxes: dict[str, Box], links: list[tuple[str, str, bool]], centre: str) -> None:
    children: dict[str, list[str]] = {name: [] for name in boxes}
    parents: dict[str, list[str]] = {name: [] for name in boxes}
    for child, parent, _ in links:
        children[parent].append(child)
        parents[child].append(parent)
    order = list(TopologicalSorter(children).static_order())
    levels = {centre: 0}
    for name in order:
        if placed := [levels[child] for child in children[name] if child in levels]:
            levels.setdefault(name, max(placed) + 1)
    for name in reversed(order):
        levels.setdefault(name, min([0, *(levels[parent] for parent in parents[name])]) - 1)

    columns = defaultdict(list)
    for name in boxes:
        columns[levels[name]].append(name)
    rows = max(map(len, columns.values()))
    # Outwards from the item, each box as near as it can be to those that it hangs on.
    for level in sorted(columns, key=abs):
        inner = parents if level < 0 else children
        wishes = {name: fmean([boxes[other].y for other in inner[name]] or [0]) for name in columns[level]}
        spare = (rows - len(wishes)) * ROW
        wanted = round(fmean(wishes.values())) - MARGIN - (len(wishes) - 1) * ROW // 2
        top = MARGIN + (min(max(wanted, 0), spare) if level else spare // 2)
        for row, name in enumerate(sorted(wishes, key=wishes.__getitem__)):
            boxes[name].x = MARGIN + (level - min(columns)) * COLUMN
            boxes[name].y = top + row * ROW
    graph.width = 2 * MARGIN + (max(columns) - min(columns)) * COLUMN + WIDTH
    graph.height = 2 * MARGIN + (rows - 1) * ROW + HEIGHT


def _item_box(node: NodeShape, flow: FlowShape) -> Box:
    title, state = node.reference or node.key[:8], _in_words(node.state)
    mark = {flow.key: "This item", flow.blocker: "Blocker"}.get(node.key, "")
    description = f"{title}, {state}, in {node.queue_name}" + (f" ({mark.lower()})" if mark else "")
    return Box(
        title,
        f"{state.capitalize()} · {node.queue_name}",
        description,
        node.state,
        f"/items/{node.key}",
        mark,
    )


def _fold_box(fold: FoldShape) -> Box:
    title = f"{sum(fold.states.values()):,}{'+' if fold.more else ''} more"
    note = ", ".join(f"{count:,} {_in_words(state)}" for state, count in fold.states.items())
    return Box(title, note, f"{title} {fold.side}: {note}", next(iter(fold.states)), mark="fold")


def _in_words(state: str) -> str:
    """As the count cards name it."""
    return {"ready": "waiting", "blocked": "waiting-children", "held": "paused"}.get(state, state)
