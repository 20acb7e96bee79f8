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
"""The situations of a station. It is down only if all its machines are, and then counts as failed
if any of them has failed."""


class DecisionLog(NamedTuple):
    """A DecisionLog has a row for each decision: what was known, and what the policy chose.

    The fields up to `job_kind` have a column for each component, and those from there to `load`
    one for each station.
    """

    level: Array
    expected_level: Array
    since_inspection: Array
    """The time on the wear clock since the last inspection or job, in quanta."""
    services: Array
    """The number of services since the component was last as new."""
    was_up: Array
    """Whether the component's machine was up before maintenance's choice."""
    job_kind: Array
    """The kind of job that the decision began on the component, or NONE."""
    parts_waiting: Array
    """The parts in the buffer after the station."""
    situation: Array
    """The station's index into `SITUATIONS`, after maintenance's choice."""
    variant: Array
    load: Array
    """The home time of the tasks that the chosen plan gives the station, summed over the models."""
    crew_free: Array
    mix: Array
    base: Array
    segment: Array
    duration: Array
    """The quanta until the next decision. So long, variants and situations stay as they are."""

    def started(self, *kinds: int) -> Array:
        """Return whether a job of one of these kinds began, as [decisions, components]."""
        return np.isin(self.job_kind, kinds)

    def time_in(self, situation: str) -> Array:
        """Return the time in a situation after each decision, as [decisions, stations]."""
        return (self.situation == SITUATIONS.index(situation)) * self.duration[:, None]


class DecisionLogger(Policy):
    """A DecisionLogger plays another policy on the fast engine, and logs its decisions."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.steps: list[DecisionLog] = []

    def jobs(self, engine: Engine) -> Array:
        """Return the watched policy's maintenance actions."""
        return self.policy.jobs(engine)

    def plans(self, engine: Engine) -> Array:
        """Return the watched policy's reassignment actions."""
        return self.policy.plans(engine)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        """Return about how far the watched policy lets wear go."""
        return self.policy.wear_limits(line)

    def run(self, engine: Engine) -> None:
        """Make and log every decision up to the engine's stop."""
        assert isinstance(engine, FastEngine)
        line = engine.line
        state = engine.batch
        first_machines = line.stations["first_machine"]
        components = np.arange(len(line.components))
        while (deciding := engine.at_decision()).any():
            before = engine.known()
            machine_was_down = is_down(before.machines["activity"][deciding])

            actions = self.jobs(engine)
            engine.maintain(actions)
            jobs = line.jobs[actions[deciding, None]]
            gets_job = jobs["offered"] & (jobs["component"] == components)
            activities = state.machines["activity"][deciding]
            all_down = np.logical_and.reduceat(is_down(activities), first_machines, axis=1)
            any_failed = np.logical_or.reduceat(has_failed(activities), first_machines, axis=1)

            engine.advance(self.plans(engine))
            step = DecisionLog(
                level=before.components["level"][deciding],
                expected_level=before.components["expected"][deciding],
                since_inspection=before.components["since_look"][deciding],
                services=before.components["services"][deciding],
                was_up=~machine_was_down[:, line.components["machine"]],
                job_kind=np.where(gets_job, jobs["kind"], NONE),
                parts_waiting=before.buffers["parts"][deciding],
                situation=np.where(all_down, 1 + any_failed, 0),
                variant=state.stations["variant"][deciding],
                load=state.ideal_loads[deciding].sum(axis=1),
                crew_free=before.floor["free_crews"][deciding] > 0,
                mix=before.floor["mix"][deciding],
                base=state.floor["base"][deciding],
                segment=before.floor["segment"][deciding],
                duration=(state.floor["now"] - before.floor["now"])[deciding],
            )
            self.steps.append(step)

    def log(self) -> DecisionLog:
        """Return all the decisions so far, of all replications, as one log."""
        return DecisionLog(*map(np.concatenate, zip(*self.steps, strict=True)))


def log_decisions(experiment: Experiment, policy: Policy) -> tuple[DecisionLog, Engine]:
    """Log a policy's decisions, on other random numbers than the test's.

    Return the log, and the engine with its replications as they ended.
    """
    protocol = experiment.protocol
    fit_in_memory = max(1, int(BATCH_BYTES // state_bytes(experiment.line)))
    count = min(protocol.replications, fit_in_memory)
    engine = FastEngine(experiment.line, count)
    keys = keys_for(experiment.settings.seed, Use.SELECTION, range(count))
    watcher = DecisionLogger(policy)
    roll_out(engine, watcher, keys, 0, protocol.warmup + protocol.horizon, protocol.start)
    return watcher.log(), engine
