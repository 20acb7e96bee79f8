"""Many futures from one known state: when planned jobs begin, and when components fail."""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import REPAIR
from assembly_sim.model.parameters import NEVER, LineArrays
from assembly_sim.model.records import Array, Batch
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.sim.engines.seeds import Use, keys_for

EVENT = np.dtype([("future", int), ("job", int), ("time", float)])
"""A job that began. A repair's row is its failure."""


class Futures(NamedTuple):
    """Times are in quanta."""

    size: int
    events: Array

    def first(self, *jobs: int, after: float | Array = -NEVER) -> Array:
        """[futures] the time of the first of these jobs, or NEVER."""
        own, times = self.events[np.isin(self.events["job"], jobs)], np.full(self.size, NEVER)
        own = own[own["time"] > np.broadcast_to(after, self.size)[own["future"]]]
        np.minimum.at(times, own["future"], own["time"])
        return times


def simulate_futures(
    line: LineArrays, policy: Policy, known: Batch, span: float, seed: int
) -> Futures:
    """One from each row of `known`, with all that is hidden drawn afresh."""
    count, now = len(known.floor), float(known.floor["now"][0])
    engine = FastEngine(line, count)
    engine.sample_state(known, keys_for(seed, Use.SCENARIOS, range(count)))
    engine.stop_at((now + span) * line.parameters.quantum)
    events, failures = [np.zeros(0, EVENT)], np.zeros((count, len(line.components)), int)

    def record(futures: Array, jobs: Array) -> None:
        if len(futures):
            times = engine.batch.floor["now"][futures]
            events.append(np.rec.fromarrays((futures, jobs, times), dtype=EVENT))

    def record_failures() -> None:
        counts = engine.batch.components["ledger"]["failures"]
        futures, failed = np.nonzero(counts > failures)
        record(futures, line.components["repair"][failed])
        failures[:] = counts

    while (at_decision := engine.at_decision()).any():
        jobs = policy.jobs(engine) * at_decision
        begun = np.flatnonzero((jobs != WAIT) & (line.jobs["kind"][jobs] != REPAIR))
        record(begun, jobs[begun])
        engine.maintain(jobs)
        engine.advance(policy.plans(engine))
        record_failures()
    return Futures(count, np.concatenate(events))
