"""The part of a training run in which reassignment learns to work the shared tasks."""

from dataclasses import replace
from typing import NamedTuple

from assembly_sim.agents.agent import Weights
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.policies.features.views import Role
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.sharing import for_short_runs
from assembly_sim.support.progress import Progress
from assembly_sim.training.loop import Trainer, is_spread_step
from assembly_sim.training.monitor import Monitor
from assembly_sim.training.roles import LearnedPolicy
from assembly_sim.training.switch_loop import SwitchTrainer
from assembly_sim.training.trained import Trained
from assembly_sim.training.validation import Validator

METRIC_POINTS = 100
"""The number of times that the metrics are logged and the progress bar is moved."""


class LearnedSwitches(NamedTuple):
    """LearnedSwitches hold a finished training, and the validator that has chosen what to keep."""

    trainer: SwitchTrainer
    validator: Validator


def learn_switches(
    test: Experiment,
    trained: Trained,
    earlier: Trainer,
    monitor: Monitor,
    device: str,
    progress: Progress,
) -> LearnedSwitches:
    """Train and validate the agent in short runs of the test's line, beside the best rule's cards.

    Its metrics follow those of the `earlier` training in TensorBoard.
    """
    settings = trained.settings
    experiment = test.in_short_runs()
    rule = for_short_runs(trained.baselines.best)
    validator = Validator(experiment, RulePolicy(experiment.line, rule), experiment.protocol)
    trainer = SwitchTrainer(validator.rule, settings, earlier.sizes, device)

    progress.begin("Learning to share tasks", trainer.steps)
    while trainer.step < trainer.steps:
        trainer.take_step()
        decisions = earlier.decisions + trainer.decisions
        if is_spread_step(trainer.step, trainer.steps, METRIC_POINTS):
            monitor.log_agent("reassignment", trainer.agent, decisions)
            progress.reach(trainer.step)
        if is_spread_step(trainer.step, trainer.steps, settings.train.evaluations):
            score = validator.add(trainer.decisions, trainer.policy)
            monitor.log_evaluation(decisions, score, validator.rule_profit_rate, "shared_tasks")

    def policy_of(weights: dict[Role, Weights], margins: dict[Role, float]) -> LearnedPolicy:
        baselines = replace(trained.baselines, best=rule)
        candidate = replace(trained, baselines=baselines, weights=weights, margins=margins)
        return candidate.policy(experiment.line)

    validator.choose_weights_and_margins(policy_of, settings.learner.margins)
    return LearnedSwitches(trainer, validator)
