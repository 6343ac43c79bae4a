from io import StringIO

import pytest
from django.core.management import call_command

from batches.models import Batch
from queues.models import Item, User


@pytest.mark.django_db(transaction=True)
def test_a_second_demo_adds_nothing_and_neither_invents_outcomes_or_people():
    def run():
        call_command("demo", stdout=(output := StringIO()))
        return output.getvalue(), (Item.objects.count(), Batch.objects.count())

    (first, added), (second, again) = run(), run()
    assert "Supplier invoices" in first
    assert "already" in second
    assert added == again == (2356, 3)
    assert not Item.objects.filter(started_at__isnull=False).exists()
    assert [user.username for user in User.objects.all()] == ["admin"]
