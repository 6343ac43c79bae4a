from functools import partial

import pytest

from queues.errors import WrongState
from queues.inputs.review import Seen
from queues.operations import review
from tests.driver import add_many, fresh
from tests.queues.engine.test_races import at_once


@pytest.mark.django_db(transaction=True)
def test_two_retries_at_one_instant_make_one_attempt(queue, driver, actor_as):
    actors = [actor_as("reviewer"), actor_as("reviewer")]
    items = add_many(queue, 8)
    driver.fail_all()

    def retry(actor, item):
        try:
            review.retry(actor, Seen(unique_keys=[item.unique_key]))
        except WrongState as refusal:
            return "told", refusal.details["by"]
        return "did", actor.name

    for item in items:
        outcomes = dict(at_once(*(partial(retry, actor, item) for actor in actors)))
        assert outcomes["told"] == outcomes["did"]
        assert fresh(item).attempt == 2
