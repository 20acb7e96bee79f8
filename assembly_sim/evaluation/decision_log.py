"""A log of a policy's decisions, on a bounded budget of simulation."""

from typing import NamedTuple

import numpy as np

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.model.activities import has_failed, is_down
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.fast import FastEngine
from assembly_sim.sim.engines.rollout import BATCH_BYTES, Policy, roll_out
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.sim.engines.worn_start import WearLimits

SITUATIONS = ("up", "planned", "failed")
"""Of a station. It is down only if all its machines are."""


class DecisionLog(NamedTuple):
    """A row for each decision. The first six have a column for each component, and the next four
    one for each station.
    """

    level: Array
    expected: Array
    since_look: Array
    services: Array
    was_up: Array
    """Its machine, before maintenance's choice."""
    begun: Array
    """The kind of job that it began, or NONE."""
    queue: Array
    situation: Array
    """A place in `SITUATIONS`, after maintenance's choice."""
    variant: Array
    load: Array
    """The home time of the tasks that the chosen plan gives it, summed over the models."""
    crew_free: Array
    mix: Array
    base: Array
    segment: Array
    lasted: Array
    """Until the next decision. Variants, and which stations are down, stay as they are so long."""

    def started(self, *jobs: int) -> Array:
        return np.isin(self.begun, jobs)

    def time_in(self, situation: str) -> Array:
        return (self.situation == SITUATIONS.index(situation)) * self.lasted[:, None]


class Watcher(Policy):
    """Plays a policy on the fast engine, and logs its decisions."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.pages: list[DecisionLog] = []

    def jobs(self, engine: Engine) -> Array:
        return self.policy.jobs(engine)

    def plans(self, engine: Engine) -> Array:
        return self.policy.plans(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.policy.wear_limits(line)

    def run(self, engine: Engine) -> None:
        assert isinstance(engine, FastEngine)
        state, floors, line = engine.batch, engine.batch.floor, engine.line
        firsts, components = line.stations["first_machine"], np.arange(len(line.components))
        while (asked := engine.at_decision()).any():
            before = engine.known()
            engine.maintain(actions := self.jobs(engine))
            jobs, left = line.jobs[actions[asked, None]], state.machines["activity"][asked]
            down = np.logical_and.reduceat(is_down(left), firsts, axis=1)
            engine.advance(self.plans(engine))
            page = DecisionLog(
                level=before.components["level"][asked],
                expected=before.components["expected"][asked],
                since_look=before.components["since_look"][asked],
                services=before.components["services"][asked],
                was_up=~is_down(before.machines["activity"][asked][:, line.components["machine"]]),
                begun=np.where(
                    jobs["offered"] & (jobs["component"] == components), jobs["kind"], NONE
                ),
                queue=before.buffers["parts"][asked],
                situation=down * (1 + np.logical_or.reduceat(has_failed(left), firsts, axis=1)),
                variant=state.stations["variant"][asked],
                load=state.ideal_loads[asked].sum(axis=1),
                crew_free=before.floor["free_crews"][asked] > 0,
                mix=before.floor["mix"][asked],
                base=floors["base"][asked],
                segment=before.floor["segment"][asked],
                lasted=(floors["now"] - before.floor["now"])[asked],
            )
            self.pages.append(page)

    def log(self) -> DecisionLog:
        return DecisionLog(*map(np.concatenate, zip(*self.pages, strict=True)))


def watch(experiment: Experiment, policy: Policy) -> tuple[DecisionLog, Engine]:
    """The policy's decisions on other random numbers than the test's, and the lines afterwards."""
    brief, watcher = experiment.protocol, Watcher(policy)
    count = min(brief.replications, max(1, int(BATCH_BYTES // state_bytes(experiment.line))))
    engine, keys = (
        FastEngine(experiment.line, count),
        keys_for(experiment.settings.seed, Use.SELECTION, range(count)),
    )
    roll_out(engine, watcher, keys, 0, brief.warmup + brief.horizon, brief.start)
    return watcher.log(), engine
