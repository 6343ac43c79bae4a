from itertools import combinations
from types import SimpleNamespace

import pytest
from django.template import Context, Template

from queues import limits
from queues.console.control.graph import HEIGHT, WIDTH, draw
from queues.engine import locked
from queues.engine.insert import insert_items
from queues.models import Dependency, Item
from queues.reports.flows import flow_of
from tests.driver import add, add_many, fresh, new_item
from tests.factories import FolderFactory, QueueFactory


@pytest.fixture
def viewer(actor_as):
    return actor_as("viewer")


def html(actor, item):
    context = Context({"request": SimpleNamespace(actor=actor), "item": fresh(item)})
    return Template("{% load flows %}{% flow_graph item %}").render(context).strip()


def test_ten_thousand_children_fold_and_the_failed_one_is_marked(queue, driver, viewer):
    late = add(QueueFactory(), reference="late")
    driver.fail_all()
    parent = add(queue, children=[*add_many(queue, limits.CHILDREN - 1), late])

    flow = flow_of(viewer, parent)

    assert (flow.blocker, len(flow.nodes)) == (late.key, 7)
    assert [(fold.states, fold.more) for fold in flow.folds] == [({"ready": 9994}, False)]
    assert "9,994 more" in html(viewer, parent)


def test_a_chain_of_ten_thousand_shows_its_far_end(queue, viewer, django_assert_max_num_queries):
    first = add(queue)
    with locked(queue) as ledger:
        entry = (new_item(queue, child_ids=[first.pk]), "blocked", ledger.now)
        ids = [first.pk, *(key.item_id for key in insert_items(ledger, queue, [entry] * 9999))]
    links = zip(ids, ids[1:], strict=False)  # noqa: RUF007
    Dependency.objects.bulk_create(
        Dependency(child_id=child, parent_id=parent, met=False) for child, parent in links
    )
    last = Item.objects.get(pk=ids[-1])

    with django_assert_max_num_queries(15):
        flow = flow_of(viewer, last)

    assert flow.blocker == first.key
    assert (len(flow.nodes), sum(edge.skipped for edge in flow.edges), flow.folds) == (4, 9996, [])
    assert len(draw(flow).boxes) == 5


def test_children_stand_left_of_their_parents_and_no_boxes_overlap(queue, viewer):
    base = add(queue)
    middle = [add(queue, children=[base]) for _ in range(8)]
    item = add(queue, children=[*middle, base])
    above = add(queue, children=[item])
    add(queue, children=[add(queue, children=[above, item])])

    for centre in (item, base, middle[0], above):
        graph = draw(flow_of(viewer, fresh(centre)))
        assert all(line.child.x + WIDTH < line.parent.x for line in graph.lines)
        assert all(
            0 < box.x < graph.width - WIDTH and 0 < box.y < graph.height - HEIGHT for box in graph.boxes
        )
        assert all(a.x != b.x or abs(a.y - b.y) > HEIGHT for a, b in combinations(graph.boxes, 2))


def test_hidden_queues_are_left_out_and_references_stay_text(queue, viewer):
    secret = QueueFactory(name="Payroll", folder=FolderFactory(path="Secret"))
    hidden = add(secret, children=[add(queue, reference="beyond")], reference="salaries")
    assert "No parent or child to show" in html(viewer, add(queue, children=[hidden]))

    item = add(queue, children=[hidden, add(queue, reference="<b>bold</b>")])
    add(secret, children=[item])

    flow = flow_of(viewer, fresh(item))
    assert ([node.reference for node in flow.nodes], flow.folds) == ([None, "<b>bold</b>"], [])
    assert "&lt;b&gt;bold" in html(viewer, item)
