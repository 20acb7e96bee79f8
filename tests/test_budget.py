"""The cost model, and the protocols that a budget pays for."""

import pytest
from simulation import keys

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.io.lines.line_file import builtin_line
from assembly_sim.model.timescales import cycle_time, whole_rounds
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.presets import Presets
from assembly_sim.sim.engines.budget import (
    Budget,
    Protocol,
    affordable,
    affordable_time,
    expected_workload,
    seconds_for,
)
from assembly_sim.sim.engines.rollout import simulate


@pytest.mark.parametrize("name", ["gearmotor", "flow_even", "sensed", "two_shifts", "pump_unit"])
def test_the_expected_cost_is_near_that_of_the_counted_work(name):
    line = home_arrays(builtin_line(name))
    span = 0, whole_rounds(line, 5000 * cycle_time(line)), "worn"
    sample = simulate(line, RulePolicy(line, next(Presets(line).plain())), keys(2), span, 1)
    expected = seconds_for(line, expected_workload(line), "prices")
    assert 0.4 < seconds_for(line, sample.workload, "prices") / expected < 1.5


def test_a_budget_takes_replications_away_before_it_shortens_them():
    line = home_arrays(builtin_line("gearmotor"))
    length = affordable_time(line, Budget(1)) / 20.5
    wanted = Protocol(length / 5, 4 * length / 5, 100, "worn")
    assert affordable(line, wanted, Budget(10)) == wanted
    assert affordable(line, wanted, Budget(10, most=50)).replications == 50
    assert affordable(line, wanted, Budget(1, fewest=8)) == Protocol(*wanted.span[:2], 20, "worn")

    shortened = affordable(line, wanted, Budget(1, fewest=41))
    assert shortened.replications == 41
    assert shortened.span[:2] == pytest.approx((wanted.warmup / 2, wanted.horizon / 2))
    assert affordable(line, wanted, Budget(1), "agents").replications < 5
