"""The training loop of the reassignment agent where it works the shared tasks.

This is the fast time scale. The episodes are short runs of the real line, which is held open and
starts worn, with the rule's maintenance. The agent answers a station as it starts a part: do the
shared task, or pass it on. Its reward is the whole line's profit, as maintenance's is.

All stations share one network. On each copy of the line one station explores and remembers, and a
step lasts from one of its parts to the next. The other stations follow the latest weights in
compiled code, so a step covers a whole cycle however long the line is.
"""

import copy

import numpy as np
from torch import nn

from assembly_sim.agents.agent import Weights
from assembly_sim.agents.dqn import DQN
from assembly_sim.agents.replay import Step
from assembly_sim.agents.shape import Shape
from assembly_sim.agents.targets import soft_update
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import cycle_time
from assembly_sim.policies.rules.cards import shared_tasks_of
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.surroundings import (
    ANSWERS,
    observe_surroundings,
    surroundings_width,
)
from assembly_sim.sim.core.dynamics.work import start_as_answered, time_worked
from assembly_sim.sim.core.switching import SwitchWeights
from assembly_sim.sim.engines import make_engine
from assembly_sim.sim.engines.engine import Totals
from assembly_sim.sim.engines.seeds import Use, keys_for
from assembly_sim.sim.engines.worn_start import WornStart
from assembly_sim.training.rewards import Rewards
from assembly_sim.training.settings import Learner, TrainSettings

EPISODE_CYCLES = 1500
AVERAGED_SHARE = 0.05
FIRST_EPISODE = 10**9
"""The number of the first episode, far beyond those of maintenance's training."""


def switch_weights(weights: Weights, margin: float) -> SwitchWeights:
    """Return a flat network's weights in the form that the engines run."""

    def layer(name: str) -> Array:
        bias, weight = (weights[f"{name}.{part}"].cpu().double() for part in ("bias", "weight"))
        return np.vstack([bias.numpy(), weight.numpy().T])

    head = layer("head")
    return SwitchWeights(layer("layers.0"), layer("layers.2"), head[:, 1:] - head[:, :1], margin)


class SwitchTrainer:
    """A SwitchTrainer holds the agent and its copies of the line, and trains it step by step."""

    def __init__(self, rule: RulePolicy, settings: TrainSettings, learner: Learner, steps: int, lines: int, device: str = "cpu") -> None:
        line = rule.line
        self.seed = settings.seed
        self.learner = learner
        self.lines = lines
        self.steps = steps
        self.step = 0
        shape = Shape(surroundings_width(line), len(ANSWERS), notes=1)
        seed = int(keys_for(self.seed, Use.LEARNER, range(1, 2))[0])
        self.agent = DQN(shape, learner, lines, seed, device)
        self.average: nn.Module = copy.deepcopy(self.agent.network)
        self.rewards = Rewards(line, learner.horizon * cycle_time(line), True, float(line.parameters.value))

        self.network = switch_weights(self.agent.network.state_dict(), 0.0)
        self.policy = rule.with_switch_network(self.network)
        self.engine = make_engine(settings.engine, line, lines, 1)
        self.engine.answer_by(self.network)
        stations = sorted({shared.station for shared in shared_tasks_of(rule.rule)})
        self.engine.answerers.learners[:] = np.resize(stations, lines)
        self.starter = WornStart(self.engine, rule.wear_limits(line))
        self.episodes = 0
        self.ends = EPISODE_CYCLES * cycle_time(line) * np.linspace(1, 0.1, lines)
        self.restart(np.ones(lines, bool))
        self.ends_later = EPISODE_CYCLES * cycle_time(line)
        self.look()

    def restart(self, which: Array) -> None:
        keys = np.zeros(self.lines, np.uint64)
        first = FIRST_EPISODE + self.episodes
        self.episodes += int(which.sum())
        keys[which] = keys_for(self.seed, Use.TRAINING, range(first, FIRST_EPISODE + self.episodes))
        self.starter.start(keys, which)
        self.run_on()

    def run_on(self) -> None:
        self.engine.stop_at(self.ends)
        if self.engine.at_decision().any():
            self.policy.run(self.engine)

    def look(self) -> None:
        self.rows = np.zeros((self.lines, self.agent.shape.width), np.float32)
        self.is_usual = np.zeros(self.lines, bool)
        self.jobs = np.zeros(self.lines, np.int64)
        under_way = np.zeros(self.lines)
        self.engine.each(_look, self.rows, self.is_usual, self.jobs, under_way)
        totals = self.engine.totals()
        self.totals: Totals = totals._replace(stock=totals.stock + under_way)

    def take_step(self) -> None:
        agent, progress = self.agent, self.step / self.steps
        rows, was_usual, jobs, before = self.rows, self.is_usual, self.jobs, self.totals
        legal = np.ones((self.lines, len(ANSWERS)), bool)
        by_card = agent.shape.advised(rows).argmax(axis=1)
        answers = np.where(was_usual, agent.act(rows, legal, progress), by_card)
        self.engine.each(_answer, answers)
        self.run_on()
        self.look()
        is_usual = was_usual & self.is_usual & (jobs == self.jobs)
        usual_totals = Totals(*(np.where(is_usual.reshape(-1, *[1] * (a.ndim - 1)), a, b) for a, b in zip(self.totals, before)))
        rewards, discounts, _ = self.rewards.between(before, usual_totals)
        controls = np.zeros((self.lines, 1, 0))
        agent.remember(Step(rows, legal, answers, rewards, discounts, controls, ~is_usual, agent.explored))
        agent.imitation = self.learner.imitation.at(progress)
        self.step += 1
        if self.step % self.learner.update_every == 0:
            agent.learn(progress)
            latest = agent.network.state_dict()
            for layer, values in zip(self.network[:3], switch_weights(latest, 0.0)):
                layer[:] = values
            rate = min(1.0, self.learner.update_every / (AVERAGED_SHARE * self.steps))
            soft_update(self.average.state_dict().values(), latest.values(), rate)
        ended = self.totals.time >= self.ends * (1 - 1e-6)
        if ended.any():
            self.ends[ended] = self.ends_later
            self.restart(ended)
            self.look()


def _look(
    line: LineArrays, state: State, i: int, rows: Array, is_usual: Array, jobs: Array, under_way: Array
) -> None:
    is_usual[i] = state.floor.asker != NONE and observe_surroundings(line, state, rows[i])
    for job in state.jobs:
        jobs[i] += job.ledger.started
    for component in state.components:
        jobs[i] += component.ledger.failures
    for machine in state.machines:
        worked = time_worked(machine, state.floor.now)
        if worked > 0:
            work = machine.ideal_time * worked / machine.work_time
            under_way[i] += work / line.parameters.work * line.parameters.value


def _answer(line: LineArrays, state: State, i: int, answers: Array) -> None:
    if state.floor.asker != NONE:
        start_as_answered(line, state, answers[i] == 1)
