"""The protocol of the final test: its default, and what the user's settings make of it."""

import math
from dataclasses import replace

import numpy as np

from assembly_sim.evaluation.settings import EvalSettings
from assembly_sim.model import limits
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.timescales import default_horizon, default_warmup, has_long_lives
from assembly_sim.sim.engines import budget
from assembly_sim.sim.engines.budget import Protocol, affordable, affordable_time
from assembly_sim.sim.engines.rollout import Policy, simulate
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.support.errors import InputError

PRECISION = 0.003
"""The half-width sought for the 95% interval of the gain."""
LONGEST_RUN = 2.0**52
"""The last time, in quanta, that is still exact."""
MOST_LENGTHENING = 3
"""Where lives are long, a replication may last so many times the usual, if the budget allows."""


def default_protocol(line: LineArrays) -> Protocol:
    """Return the test of a line. Where lives are short it has the fewest replications."""
    warmup, horizon = default_warmup(line), default_horizon(line)
    if not has_long_lives(line):
        wanted = Protocol(warmup, horizon, budget.TEST.fewest, "worn")
        return affordable(line, wanted, budget.LONGEST_TEST)

    # Longer replications lean less on the worn start, so they come before more of them.
    usual = budget.LONG_LIVES_TEST
    count = affordable_time(line, usual) / (warmup + horizon)
    lengthening = float(np.clip(count // budget.TEST.fewest, 1, MOST_LENGTHENING))
    count = int(np.clip(count / lengthening, usual.fewest, usual.most))
    wanted = Protocol(warmup * lengthening, horizon * lengthening, count, "worn", less_luck=True)
    return affordable(line, wanted, budget.LONGEST_LONG_LIVES_TEST)


def asked_protocol(line: LineArrays, asked: EvalSettings) -> Protocol:
    """Return the default test, changed by what the user has stated.

    Raises InputError if that is beyond a limit.
    """
    protocol = default_protocol(line)
    if asked.warmup is not None:
        protocol = replace(protocol, warmup=asked.warmup, start="new")
    horizon = asked.horizon or protocol.horizon
    quantum = line.parameters.quantum
    if not (quantum <= horizon and protocol.warmup + horizon <= LONGEST_RUN * quantum):
        raise InputError(
            f"eval.horizon: must be at least {quantum:g} on this line, and with eval.warmup "
            f"at most {LONGEST_RUN * quantum:.3g}"
        )
    count = asked.replications or protocol.replications
    if count > (most := limits.TESTED_STATIONS // len(line.components)):
        raise InputError(f"eval.replications: at most {most:,} on this line. Raise eval.horizon")
    less_luck = protocol.less_luck and asked.horizon is None
    return Protocol(protocol.warmup, horizon, count, asked.start or protocol.start, less_luck)


def replications_needed(line: LineArrays, policy: Policy, horizon: float, threads: int) -> int:
    """Return how many replications of this horizon give `PRECISION`, within the test's budget.

    A pilot under `policy` measures the noise. Common random numbers are not counted on.
    """
    usual = default_protocol(line)
    wanted = replace(usual, horizon=usual.horizon / 3, replications=budget.NOISE_PILOT.most)
    pilot = affordable(line, wanted, budget.NOISE_PILOT)
    keys = keys_for(0, Use.TUNING, range(pilot.replications))
    rates = simulate(line, policy, keys, pilot.span, threads).profit_rate

    variation = rates.std(ddof=1) / max(abs(rates.mean()), 1e-300) if rates.any() else 0.0
    needed = 2 * (1.96 * variation / PRECISION) ** 2 * pilot.horizon / horizon
    paid_for = affordable_time(line, budget.TEST) / horizon
    return max(budget.TEST.fewest, math.ceil(min(needed, paid_for, budget.TEST.most)))
