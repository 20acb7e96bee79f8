"""When things happen: the SimPy line and its compiled twin."""

from typing import Literal

from assembly_sim.model.parameters import LineArrays
from assembly_sim.sim.engines.engine import Engine

EngineName = Literal["fast", "simpy"]


def make_engine(name: EngineName, line: LineArrays, count: int, threads: int = 1) -> Engine:
    """A batch of `count` replications, still to be reset."""
    if name == "simpy":
        from assembly_sim.sim.engines.simpy_engine import SimPyEngine

        return SimPyEngine(line, count)
    from assembly_sim.sim.engines.fast import FastEngine

    return FastEngine(line, count, threads)
