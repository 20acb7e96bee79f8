"""The training loop of the reassignment agent where it works the shared tasks.

This is the fast time scale. Episodes are short runs of the real line, which start worn and have the
rule's maintenance. The agent answers a station as it starts a part: do the shared task, or pass it
on. Its reward is the whole line's profit, as that of maintenance is.

All stations share one network. On each copy of the line one station explores and remembers, and a
step lasts from one of its parts to the next. The other stations are answered in compiled
code, so a step covers a whole cycle however long the line is.

A step in which a machine is down is not learned from. One repair costs as much as thousands of
answers could earn, and would drown them.
"""

import copy
from typing import NamedTuple

import numpy as np

from assembly_sim.agents.dqn import DQN
from assembly_sim.agents.replay import Step
from assembly_sim.agents.targets import soft_update
from assembly_sim.model.activities import is_down
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time
from assembly_sim.policies.rules.cards import shared_tasks_of
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.surroundings import observe_surroundings
from assembly_sim.sim.core.dynamics.work import start_as_answered, time_worked
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.sim.engines.worn_start import WornStart
from assembly_sim.training.loop import AVERAGED_SHARE
from assembly_sim.training.rewards import RATE_MEMORY
from assembly_sim.training.roles import LearnedPolicy
from assembly_sim.training.settings import Learner, TrainSettings
from assembly_sim.training.sizing import Sizes
from assembly_sim.training.switches import SWITCH_LAYERS, SwitchNetwork, switch_shape

EPISODE_CYCLES = 1500
HORIZON_CYCLES = 100
"""The cycles over which a reward is discounted to 1/e. A buffer forgets an answer about so soon."""
CARDS_SHARE = 0.3
"""The share of training for which the other stations keep to their cards. Sharing pays only if all
bottlenecks share, so stations that all begin at random may learn that it never pays."""
LEAST_COUNTED = 0.02
"""Where a smaller share of the steps has every machine up, the agent cannot learn."""
FIRST_EPISODE = 10**9
"""The number of the first episode, far beyond those of maintenance's training."""


class Moment(NamedTuple):
    """A Moment holds what each line shows and has earned as its learning station asks."""

    rows: Array
    is_usual: Array
    """Whether the station does ask, and every machine of the line is up."""
    jobs: Array
    """The number of jobs and failures so far."""
    time: Array
    worth: Array
    """The profit so far plus the value of the work in process, in parts."""


class SwitchTrainer:
    """A SwitchTrainer holds the agent and its copies of the line, and trains it step by step.

    `rule` gives the line, the shared tasks, the advice and the maintenance.
    """

    def __init__(
        self, rule: RulePolicy, settings: TrainSettings, sizes: Sizes, device: str = "cpu"
    ) -> None:
        """Make the agent, and start an episode on each line."""
        line = rule.line
        self.rule = rule
        self.seed = settings.seed
        self.learner = _for_switches(settings.learner)
        self.lines = sizes.switch_lines
        self.steps = sizes.switch_steps
        self.step = 0
        self.horizon = HORIZON_CYCLES * cycle_time(line)
        self.episode_time = EPISODE_CYCLES * cycle_time(line)
        self.counted_shares = np.zeros(self.steps)
        """The share of the lines on which each step is one to learn from."""
        self.step_means = np.zeros(2)
        """The moving averages of a step's earnings and of its time."""

        agent_seed = int(keys_for(self.seed, Use.LEARNER, range(1, 2))[0])
        self.agent = DQN(switch_shape(line), self.learner, self.lines, agent_seed, device)
        self.average = copy.deepcopy(self.agent.network)
        self.others = rule
        """The policy of the stations that do not learn."""

        self.engine = make_engine(settings.engine, line, self.lines, 1)
        stations = sorted({shared.station for shared in shared_tasks_of(rule.rule)})
        self.engine.learners[:] = np.resize(stations, self.lines)
        self.starter = WornStart(self.engine, rule.wear_limits(line))
        self.episodes = 0
        # The first episodes differ in length, so that the lines do not all start anew together.
        self.ends = self.episode_time * np.linspace(1, 0.1, self.lines)
        self.restart(np.ones(self.lines, bool))

    @property
    def decisions(self) -> int:
        """Return the number of answers learned from so far, on all the lines together."""
        return self.step * self.lines

    @property
    def policy(self) -> LearnedPolicy:
        """Return the policy of the averaged network, with the first of the learner's `margins`."""
        network = SwitchNetwork(self.agent.shape, self.average, self.learner.margins[0])
        return LearnedPolicy({}, self.rule, network)

    def take_step(self) -> None:
        """Answer each line's learning station, learn, and restart the episodes that have ended."""
        agent, before = self.agent, self.moment
        progress = self.step / self.steps
        legal = np.ones((self.lines, agent.shape.actions), bool)
        by_card = agent.shape.advised(before.rows).argmax(axis=1)
        answers = np.where(before.is_usual, agent.act(before.rows, legal, progress), by_card)
        self.engine.each(_answer, answers)
        after = self.run_to_next_answer()

        counts = before.is_usual & after.is_usual & (before.jobs == after.jobs)
        elapsed = counts * (after.time - before.time)
        rewards = self.less_running_rate(counts * (after.worth - before.worth), elapsed)
        discounts = np.exp(-elapsed / self.horizon)
        no_controls = np.zeros((self.lines, 1, 0))
        step = before.rows, legal, answers, rewards, discounts, no_controls, ~counts, agent.explored
        agent.remember(Step(*step))
        agent.imitation = self.learner.imitation.at(progress)
        self.counted_shares[self.step] = counts.mean()
        self.step += 1
        if self.has_enough_experience():
            agent.learn(progress)
        if progress >= CARDS_SHARE:
            self.others = SwitchNetwork(agent.shape, agent.network).playing(self.rule)
        latest = agent.network.state_dict().values()
        rate = min(1.0, 1 / (AVERAGED_SHARE * self.steps))
        soft_update(self.average.state_dict().values(), latest, rate)

        has_ended = after.time >= self.ends * (1 - 1e-6)
        if has_ended.any():
            self.ends[has_ended] = self.episode_time
            self.restart(has_ended)

    def has_enough_experience(self) -> bool:
        """Return whether enough of the steps that the replay can draw are ones to learn from."""
        replay = self.agent.replay
        oldest, newest = (max(0, self.step - back) for back in (replay.length, replay.n_steps))
        return newest > oldest and bool(self.counted_shares[oldest:newest].mean() >= LEAST_COUNTED)

    def less_running_rate(self, earned: Array, elapsed: Array) -> Array:
        """Update the running profit rate, and return what each step earned beyond it."""
        self.step_means += RATE_MEMORY * ([earned.mean(), elapsed.mean()] - self.step_means)
        mean_earned, mean_time = self.step_means
        return earned - elapsed * (mean_earned / mean_time if mean_time else 0.0)

    def restart(self, which: Array) -> None:
        """Start a new episode on each line that the mask `which` marks."""
        first = FIRST_EPISODE + self.episodes
        self.episodes += int(which.sum())
        keys = np.zeros(self.lines, np.uint64)
        keys[which] = keys_for(self.seed, Use.TRAINING, range(first, FIRST_EPISODE + self.episodes))
        self.starter.start(keys, which)
        self.run_to_next_answer()

    def run_to_next_answer(self) -> Moment:
        """Simulate each line until its learning station asks or its episode ends, and look."""
        engine = self.engine
        engine.answer_by(self.others.switch_network)
        engine.stop_at(self.ends)
        if engine.at_decision().any():
            self.others.run(engine)
        rows = np.zeros((self.lines, self.agent.shape.width), np.float32)
        is_usual = np.zeros(self.lines, bool)
        jobs = np.zeros(self.lines, np.int64)
        work_under_way = np.zeros(self.lines)
        engine.each(_look, rows, is_usual, jobs, work_under_way)
        totals = engine.totals()
        parameters = engine.line.parameters
        in_parts = (totals.profit + totals.stock) / (parameters.value or 1)
        worth = in_parts + work_under_way / parameters.work
        self.moment = Moment(rows, is_usual, jobs, totals.time, worth)
        return self.moment


def _for_switches(learner: Learner) -> Learner:
    """Return the settings for an agent with two answers, whose network must be quick to run."""
    changes = {
        "network": SWITCH_LAYERS,
        "epsilon": learner.epsilon.model_copy(update={"start": 0.2, "end": 0.05, "share": 0.5}),
        "wait_share": 0,
        "dawdlers": 0,
        "centre_slowly": True,
    }
    return learner.model_copy(update=changes)


def _look(
    line: LineArrays, state: State, i: int, rows: Array, is_usual: Array, jobs: Array, work: Array
) -> None:
    """Fill in replication i's part of a `Moment`, and the `work` done in unfinished operations."""
    is_usual[i] = state.floor.asker != NONE and observe_surroundings(line, state, rows[i])
    for job in state.jobs:
        jobs[i] += job.ledger.started
    for component in state.components:
        jobs[i] += component.ledger.failures
    for machine in state.machines:
        is_usual[i] &= not is_down(machine.activity)
        worked = time_worked(machine, state.floor.now)
        if worked > 0:
            work[i] += machine.ideal_time * worked / machine.work_time


def _answer(line: LineArrays, state: State, i: int, answers: Array) -> None:
    """Give the station that asks in replication i its answer, which is a place in `ANSWERS`."""
    if state.floor.asker != NONE:
        start_as_answered(line, state, answers[i] == 1)
