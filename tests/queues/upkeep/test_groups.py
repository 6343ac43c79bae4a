from queues.engine import groups, locked, staging
from queues.upkeep.groups import catch_up_groups
from tests.driver import fresh, new_item
from tests.factories import QueueFactory


def accepted(queue):
    with locked(queue) as ledger:
        group = groups.open_group(ledger, queue, "rows")
        staging.stage(ledger, group, [new_item(queue)])
        groups.accept(ledger, group)
    return group


def test_a_batch_whose_key_is_missing_waits_for_it_and_holds_up_no_other(queue, settings):
    settings.QC_ENCRYPTION_KEYS = ["first key"]
    sealed, plain = accepted(QueueFactory(encrypted=True)), accepted(queue)
    settings.QC_ENCRYPTION_KEYS = ["second key"]
    assert not catch_up_groups()
    assert (fresh(sealed).n_ready, fresh(plain).n_ready) == (0, 1)

    settings.QC_ENCRYPTION_KEYS = ["second key", "first key"]
    catch_up_groups()
    assert fresh(sealed).n_ready == 1
