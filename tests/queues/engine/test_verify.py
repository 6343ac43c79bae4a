import pytest
from django.core.management import CommandError, call_command

from queues.models import Dependency, Item, ItemGroup, Queue
from tests.driver import add, add_group

DAMAGE = {
    "ready count": lambda: Queue.objects.update(n_ready=9),
    "batch": lambda: ItemGroup.objects.update(entered=9),
    "never be claimed": lambda: Queue.objects.update(heads={}),
    "blocked by nothing": lambda: Dependency.objects.all().delete(),
    "never complete": lambda: Item.objects.filter(watched=True).update(state="canceled"),
    "recorded outcome": lambda: Item.objects.update(attempt=2),
}


@pytest.mark.parametrize("finding", DAMAGE)
def test_verify_finds_damage(queue, finding):
    add(queue, children=[add_group(queue, 2).items.first()])
    call_command("verify")
    DAMAGE[finding]()
    with pytest.raises(CommandError, match=finding):
        call_command("verify")
