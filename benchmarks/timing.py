"""Timing a function, a command or a run of an engine."""

import time
from collections.abc import Callable

from assembly_sim.model.equipment import first_of_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import EngineName, make_engine
from assembly_sim.sim.engines.rollout import Sample, roll_out
from assembly_sim.sim.engines.seeds import Use, keys_for

Row = tuple[str, str]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def run(
    line: LineArrays, count: int, horizon: float, threads: int = 1, engine: EngineName = "fast"
) -> Sample:
    """Under thresholds of 5."""
    rule = RulePolicy(line, Rule(levels=(5,) * len(first_of_types(line))))
    keys = keys_for(0, Use.TEST, range(count))
    return roll_out(make_engine(engine, line, count, threads), rule, keys, 0, horizon)


def microseconds(
    line: LineArrays, count: int, horizon: float, engine: EngineName = "fast"
) -> float:
    """Of an operation."""
    started = time.perf_counter()
    operations = run(line, count, horizon, 1, engine).machines["operations"].sum()
    return float(1e6 * (time.perf_counter() - started) / operations)
