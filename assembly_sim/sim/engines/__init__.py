"""The engines decide when things happen: one in SimPy, and a compiled one that agrees with it."""

from typing import Literal

from assembly_sim.model.parameters import LineArrays
from assembly_sim.sim.engines.engine import Engine

EngineName = Literal["fast", "simpy"]


def make_engine(name: EngineName, line: LineArrays, count: int, threads: int = 1) -> Engine:
    """Return an engine with a batch of `count` replications, which must be reset before use."""
    if name == "simpy":
        from assembly_sim.sim.engines.simpy_engine import SimPyEngine

        return SimPyEngine(line, count)
    from assembly_sim.sim.engines.fast import FastEngine

    return FastEngine(line, count, threads)
