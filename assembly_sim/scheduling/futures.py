"""Many futures from one known state under a policy: when jobs begin, and when components fail."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from assembly_sim.engines.fast import FastEngine
from assembly_sim.engines.rollout import Policy
from assembly_sim.engines.seeds import Use, keys_for
from assembly_sim.line.actions import WAIT
from assembly_sim.line.activities import INSPECTION, REPAIR, is_down
from assembly_sim.line.figures import NEVER, LineArrays
from assembly_sim.line.records import Array, Batch

OCCASIONS = ("at once", "in a break", "in a window")
AT_ONCE, IN_BREAK, IN_WINDOW = range(len(OCCASIONS))
EVENT = np.dtype([("future", int), ("job", int), ("time", float), ("level", float), ("age", float)])
"""A job that began, with the expected level and the age then. A repair's row is its failure."""


@dataclass(frozen=True)
class Futures:
    """Times are in quanta."""

    count: int
    now: float
    end: float
    events: Array
    taken: Array
    """[C, OCCASIONS, twice the reading] how often a planned job began;"""
    passed: Array
    """and how often a free crew began nothing."""

    def of(self, *jobs: int) -> Array:
        """[futures, most] the events of these jobs in order, and then ones at time NEVER."""
        own = self.events[np.isin(self.events["job"], jobs)]
        own = own[np.argsort(own["future"], kind="stable")]
        places = np.arange(len(own)) - np.searchsorted(own["future"], own["future"])
        table = np.zeros((self.count, places.max(initial=-1) + 2), EVENT)
        table["time"] = NEVER
        table[own["future"], places] = own
        return table


def failing_first(line: LineArrays, futures: Futures) -> Array:
    """[C] the share of futures in which each fails before it has had a planned job."""
    shares = []
    for one in line.components[:]:
        planned, failed = futures.of(one["service"], one["overhaul"]), futures.of(one["repair"])
        shares.append((failed["time"][:, 0] < planned["time"][:, 0]).mean())
    return np.array(shares)


def occasions_of(spells: Any) -> Array:
    return np.where(spells["window"], IN_WINDOW, np.where(spells["open"], AT_ONCE, IN_BREAK))


def is_noisy(components: Any) -> Any:
    """Whether one reading says so little that a condition goes by the expected level."""
    return components["sensor_noise"] > 0.3


def simulate_futures(
    line: LineArrays, policy: Policy, known: Batch, span: float, seed: int
) -> Futures:
    """One from each row of `known`, with all that is hidden drawn afresh."""
    count, now = len(known.floor), float(known.floor["now"][0])
    engine = FastEngine(line, count)
    engine.imagine(known, keys_for(seed, Use.FUTURES, range(count)))
    engine.stop_at((now + span) * line.figures.quantum)
    shape = len(line.components), len(OCCASIONS), 2 * line.components["levels"].max() + 1
    (taken, passed), noisy = np.zeros((2, *shape), int), is_noisy(line.components)
    events, failures = [np.zeros(0, EVENT)], np.zeros((count, len(line.components)), int)
    occasions, kinds = occasions_of(line.spells), line.jobs["kind"]

    def record(futures: Array, jobs: Array) -> None:
        seen = engine.knowns.components[futures, line.jobs["component"][jobs]]
        times = engine.knowns.floor["now"][futures]
        fields = futures, jobs, times, seen["expected"], seen["effective_age"]
        events.append(np.rec.fromarrays(fields, dtype=EVENT))

    while (asking := engine.asking()).any():
        jobs = policy.jobs(engine) * asking  # which brings `engine.knowns` up to date
        seen, counts = engine.knowns, engine.batch.components["ledger"]["failures"]
        if len(failed := np.argwhere((counts > failures) & asking[:, None])):
            record(failed[:, 0], line.components["repair"][failed[:, 1]])
            failures[:] = np.where(asking[:, None], counts, failures)
        readings = np.where(noisy, seen.components["expected"], seen.components["level"])
        occasion, levels = occasions[seen.floor["spell"]], (2 * readings).astype(int)
        if len(begun := np.flatnonzero((jobs != WAIT) & (kinds[jobs] != REPAIR))):
            record(begun, jobs[begun])
            begun = begun[kinds[jobs[begun]] != INSPECTION]
            c = line.jobs["component"][jobs[begun]]
            np.add.at(taken, (c, occasion[begun], levels[begun, c]), 1)
        idle = asking & (jobs == WAIT) & (seen.floor["free_crews"] > 0)
        up = ~is_down(seen.machines["activity"])[:, line.components["machine"]]
        future, c = np.nonzero(idle[:, None] & up)
        np.add.at(passed, (c, occasion[future], levels[future, c]), 1)
        engine.maintain(jobs)
        engine.advance(policy.plans(engine))
    return Futures(count, now, now + span, np.concatenate(events), taken, passed)
