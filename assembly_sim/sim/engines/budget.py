"""How much to simulate: the cost model, the budgets, and the protocol that a budget pays for.

Simulation is counted in the seconds that the cost model expects on a laptop's core, and never by
the clock, so every machine makes the same runs. A caller states the `Protocol` that it would like,
and `affordable` gives it fewer replications, and then shorter ones, until it fits its `Budget`.
"""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import to_plain
from assembly_sim.model.timescales import cycle_time, time_share, whole_rounds

Start = Literal["new", "worn"]
DecidedBy = Literal["thresholds", "prices", "agents"]

OPERATION_SECONDS = 9e-8
"""The cost of one operation on a part."""
INTERRUPTION_SECONDS = 4e-7
"""The cost of a short stop or an order, neither of which calls for a decision."""
OBSERVING_SECONDS = 5e-8
"""The cost of a decision, for each machine and each component."""
BELIEF_SECONDS = 1.4e-7
"""The further cost of a decision, for each level of hidden wear."""
DECIDING_SECONDS: dict[DecidedBy, float] = {"thresholds": 0, "prices": 1e-7, "agents": 2e-6}
"""The further cost of a decision, for each component."""
LEARNING_SECONDS = 1.2e-5
"""The cost of a decision that the agents learn from, for each station."""
RULE_SECONDS = 2e-4
"""The cost of setting up one rule for a trial."""
SIMPY_SLOWNESS = 250
"""How many times longer the SimPy engine takes than the fast one."""


class Budget(NamedTuple):
    """The seconds that one policy may be simulated for, and the limits on its replications."""

    seconds: float
    fewest: int = 1
    most: int = 100_000


TEST = Budget(20, 30, 2000)
"""The final test. On a noisy or very long line its intervals are wider instead."""
LONGEST_TEST = Budget(70, 30, 30)
"""Beyond this, even the fewest replications of a test cover fewer lives."""
LONG_LIVES_TEST = Budget(4, 16, 100)
"""The final test where lives are long. Control variates make up for its fewer failures."""
LONGEST_LONG_LIVES_TEST = Budget(10, 16, 100)
"""Beyond this, even the fewest replications of that test cover fewer lives."""
NOISE_PILOT = Budget(14, 120, 120)
"""The pilot that measures the noise, from which the test's replications follow."""
VALIDATION = Budget(3, 16, 192)
"""One point of the learning curve."""
SHORT_RUNS = Budget(0.1, 8, 128)
"""One policy's short runs of the real line, in which shared tasks are judged."""
ANALYSIS = Budget(1.2, 8)
"""One case of the report's analyses."""
FIRST_ANSWER = Budget(0.25, 12, 60)
"""The rough gain that is printed before training."""
LOG_CHECK = Budget(0.4, 8, 100)
"""The check of today's practice against the plant's log."""
PARAMETER_DRAW = Budget(0.03, 2, 8)
"""One draw of a line's uncertain parameters. Shorter runs would understate their effect."""
CONTROL_REGRESSION = Budget(0.9)
"""The replications from which the coefficients of the control variates are estimated."""
MACHINE_USE = Budget(0.15, 8, 8)
"""The estimate of how much of its time each machine works."""
ENGINE_CHECK = Budget(0.002, 2, 2)
"""The start of the test, which the SimPy engine repeats."""


@dataclass(frozen=True)
class Protocol:
    """How a policy is simulated. Its times are in the line's time unit."""

    warmup: float
    horizon: float
    """The time that is measured in each replication, after its warm-up."""
    replications: int
    start: Start = "new"
    less_luck: bool = False
    """Whether control variates are subtracted from the profit."""

    @property
    def span(self) -> tuple[float, float, Start]:
        """The warm-up, the horizon and the start, as `simulate` takes them."""
        return self.warmup, self.horizon, self.start

    def fields(self) -> Any:
        """Return the protocol as results.json stores it."""
        return {name: value for name, value in asdict(self).items() if value is not False}


class Workload(NamedTuple):
    """What the engine has to do in one unit of the line's time."""

    operations: float
    interruptions: float
    decisions: float


def affordable(
    line: LineArrays, wanted: Protocol, budget: Budget, decided_by: DecidedBy = "thresholds"
) -> Protocol:
    """Return `wanted` with no more replications than the budget pays for.

    If even the budget's fewest cost too much, the warm-up and the horizon are shortened alike. The
    horizon ends as a whole number of rounds of the calendar.
    """
    time = affordable_time(line, budget, decided_by)
    length = wanted.warmup + wanted.horizon
    count = min(wanted.replications, budget.most, max(budget.fewest, int(time // length)))
    share = min(1, time / count / length)
    horizon = whole_rounds(line, share * wanted.horizon)
    return replace(wanted, warmup=share * wanted.warmup, horizon=horizon, replications=count)


def affordable_time(
    line: LineArrays, budget: Budget, decided_by: DecidedBy = "thresholds"
) -> float:
    """Return the simulated time that a budget pays for, over all replications together."""
    return budget.seconds / seconds_for(line, expected_workload(line), decided_by)


def seconds_for(line: LineArrays, workload: Workload, decided_by: DecidedBy) -> float:
    """Return about how long the fast engine takes to simulate one unit of the line's time."""
    components = line.components
    per_decision = OBSERVING_SECONDS * (len(line.machines) + len(components))
    per_decision += BELIEF_SECONDS * components["levels"][components["hidden"]].sum()
    per_decision += DECIDING_SECONDS[decided_by] * len(components)
    seconds = OPERATION_SECONDS * workload.operations + per_decision * workload.decisions
    return float(seconds + INTERRUPTION_SECONDS * workload.interruptions)


def expected_workload(line: LineArrays) -> Workload:
    """Estimate the workload from the line's parameters. It is seldom off by a factor of two."""
    return Workload(
        operations=len(line.stations) / cycle_time(line),
        interruptions=sum(interruption_rates(line).values()),
        decisions=sum(decision_rates(line).values()),
    )


def decision_rates(line: LineArrays) -> dict[str, float]:
    """Return about how often each cause calls for a decision, in one unit of the line's time.

    Each cause is named as a user would look for it in the line file.
    """
    parameters = line.parameters
    wearing = line.components[line.components["wears"]]
    # A component is serviced long before its last level, and does not wear all the time.
    wear_steps = (wearing["levels"] / wearing["life"] + wearing["shock"]).sum() / 2
    while_open = {
        "review_interval": 1 / parameters.review_interval,
        "the stations' wear": wear_steps,
        "wear.random": wearing["random_rate"].sum(),
        "campaigns.mean_length": 1 / (parameters.campaign_length or math.inf),
        "the sensors' every": (1 / wearing["sense_every"]).sum(),
    }
    always = {
        "the calendar": len(line.segments) / parameters.period,
        "the practice": (1 / np.minimum(line.practice["every"], line.practice["after"])).sum(),
    }
    rates = _over_all_time(line, while_open)
    return rates | {cause: float(rate / parameters.quantum) for cause, rate in always.items()}


def interruption_rates(line: LineArrays) -> dict[str, float]:
    """Return about how many short stops and orders come in one unit of the line's time."""
    order_gap = to_plain(line.parameters.order_gap).mean or math.inf
    stops = (1 / line.stops["between"]["mean"]).sum()
    return _over_all_time(line, {"the stops' mtbf": stops, "release.every": 1 / order_gap})


def _over_all_time(line: LineArrays, rates: dict[str, Any]) -> dict[str, float]:
    """Convert rates for a quantum of open time to rates for a unit of all time."""
    open_quanta = time_share(line.segments, "open") / line.parameters.quantum
    return {cause: float(rate * open_quanta) for cause, rate in rates.items()}
