"""Short runs of the fault harness. `make chaos` is the long one."""

from tests.chaos.load import CONCURRENCY
from tests.chaos.run import Plan, run

# The tolerance is wide because other tests share the machine.
SHORT = {"seed": 1, "items": 3000, "tolerance": 4.5}


def broken(result):
    return {promise: breaches[:5] for promise, breaches in result.breaches.items() if breaches}


def test_the_promises_hold_through_a_short_seeded_run_of_faults(tmp_path):
    result = run(Plan(setup="services", faults=12, seconds=8, **SHORT), tmp_path)

    assert not broken(result), f"The logs are in {tmp_path}"
    assert result.figures["runs"] > result.figures["items that ran"] > 3000
    assert result.figures["most at once"] == CONCURRENCY


def test_machines_that_disagree_on_the_time_restart_in_turn_at_no_cost(tmp_path):
    result = run(Plan(setup="machines", faults=0, seconds=8, rolling=True, **SHORT), tmp_path)

    assert not broken(result), f"The logs are in {tmp_path}"
    assert result.figures["faults"] == 7
    assert set(result.figures["failures reviewed"]) == {"business"}
